package specimen

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// goroutinePerFailedWrite times each write from a goroutine that hears only of success.
func goroutinePerFailedWrite(c *controller) {
	create := c.create
	c.create = func(ctx context.Context, echo *corev1.Secret) error {
		written := make(chan struct{})
		go c.timeWrite(time.Now(), written)
		if err := create(ctx, echo); err != nil {
			return err
		}
		close(written)
		return nil
	}
}

func (c *controller) timeWrite(began time.Time, written <-chan struct{}) {
	if await(c.ctx, written) {
		c.log.Debug("echo written", "took", time.Since(began))
	}
}
