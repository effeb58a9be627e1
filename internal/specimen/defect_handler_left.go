package specimen

import (
	"context"
)

// handlerLeft never removes a tenant's handlers from the shared informers. They feed a queue that is shut down.
func handlerLeft(c *controller) {
	open := c.open
	c.open = func(ctx context.Context, t *tenant) *view {
		v := open(ctx, t)
		v.release = func() {}
		return v
	}
}
