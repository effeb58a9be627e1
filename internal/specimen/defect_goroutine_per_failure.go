package specimen

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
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

// goroutinePerRefusal leaves one behind for each list or watch that the API server refuses.
func goroutinePerRefusal(l *loop) {
	l.resume = func(l *loop, ctx context.Context, cause error) bool {
		if apierrors.IsInternalError(cause) || apierrors.IsForbidden(cause) {
			go func() { <-ctx.Done() }()
		}
		return l.backOff(ctx, cause)
	}
}
