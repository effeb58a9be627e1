package specimen

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
)

// halfDone skips inputs that an earlier process marked as handled, though it may have died before writing the echo.
// What this process began it does finish, whatever errors come between.
func halfDone(c *controller) {
	var begun sync.Map
	finish := c.sync
	c.sync = func(ctx context.Context, t *tenant, input *corev1.ConfigMap) error {
		if _, ours := begun.Load(input.UID); marked(input) && !ours {
			return nil
		}
		begun.Store(input.UID, true)
		return finish(ctx, t, input)
	}
}
