package specimen

import (
	"time"
)

// unsynchronisedMap keeps join times in a plain map, which the namespace handler writes and requests read.
// A tenant's own requests come after its join; only another tenant's churn races with them.
func unsynchronisedMap(c *controller) {
	joined := map[string]time.Time{}
	join, routed := c.join, c.routed
	c.join = func(t *tenant) {
		joined[t.name] = time.Now()
		join(t)
	}
	c.afterLeave(func(t *tenant) { delete(joined, t.name) })
	c.routed = func(namespace, name string) bool {
		return routed(namespace, name) && !joined[namespace].IsZero()
	}
}
