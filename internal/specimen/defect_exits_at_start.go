package specimen

import (
	"context"
	"errors"
	"time"
)

// exitsAtStart treats it as fatal when any tenant found at start is slow to sync. The others wait meanwhile.
func exitsAtStart(c *controller) {
	blocksAtStart(c)
	c.background = append(c.background, func() {
		if !await(c.ctx, c.listed) {
			return
		}
		ctx, cancel := context.WithTimeout(c.ctx, 3*time.Second)
		defer cancel()
		if !c.awaitFirstTenants(ctx) {
			c.stop(errors.New("timed out waiting for the tenants' caches"))
		}
	})
}
