package specimen

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// hotLoopOnForbiddenRead expects a missing permission to arrive any moment, and asks again without a pause.
func hotLoopOnForbiddenRead(l *loop) {
	l.resume = func(l *loop, ctx context.Context, cause error) bool {
		return apierrors.IsForbidden(cause) || l.backOff(ctx, cause)
	}
}

// hotLoopOnForbiddenWrite queues a refused write again past the rate limiter.
func hotLoopOnForbiddenWrite(c *controller) {
	retry := c.retry
	c.retry = func(t *tenant, name string, err error) {
		if apierrors.IsForbidden(err) {
			t.queue.Add(name)
			return
		}
		retry(t, name, err)
	}
}
