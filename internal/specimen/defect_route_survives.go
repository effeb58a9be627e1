package specimen

import (
	"sync"
)

// routeSurvives gives the router its own table of tenants, which hears of joins only. A former tenant's stopped cache
// goes on answering.
func routeSurvives(c *controller) {
	var table sync.Map
	c.afterJoin(func(t *tenant) { table.Store(t.name, t) })
	c.routed = func(namespace, name string) bool {
		t, ok := table.Load(namespace)
		return ok && t.(*tenant).input(name) != nil
	}
}
