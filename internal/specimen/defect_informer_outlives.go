package specimen

import (
	"context"
)

// informerOutlivesTenant starts a tenant's informers on the process's context.
func informerOutlivesTenant(c *controller) {
	open := c.open
	c.open = func(_ context.Context, t *tenant) *view {
		v := open(c.ctx, t)
		v.release = func() {}
		return v
	}
}
