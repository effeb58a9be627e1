package specimen

import (
	"context"
	"time"
)

// impatience is less than a slow server takes to list.
const impatience = time.Second

// slowListRestarts throws a tenant's informers away and starts again whenever they are slow to sync, so that on a slow
// server they never do.
func slowListRestarts(c *controller) {
	open := c.open
	c.open = func(ctx context.Context, t *tenant) *view {
		for {
			attempt, cancel := context.WithCancel(ctx)
			v := open(attempt, t)
			if syncsInTime(ctx, v) || ctx.Err() != nil {
				context.AfterFunc(ctx, cancel)
				return v
			}
			cancel()
			v.release()
		}
	}
}

// slowListLeaks starts again likewise, but keeps only the latest attempt's cancel function.
func slowListLeaks(c *controller) {
	open := c.open
	c.open = func(ctx context.Context, t *tenant) *view {
		var stopLatest func()
		for {
			attempt, cancel := context.WithCancel(c.ctx)
			stopLatest = cancel
			if v := open(attempt, t); syncsInTime(ctx, v) || ctx.Err() != nil {
				context.AfterFunc(ctx, stopLatest)
				return v
			}
		}
	}
}

func syncsInTime(ctx context.Context, v *view) bool {
	ctx, cancel := context.WithTimeout(ctx, impatience)
	defer cancel()
	return v.wait(ctx)
}
