package specimen

import (
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// leakWhenForbidden returns from a refused look-up without answering the goroutine that waits for it.
func leakWhenForbidden(c *controller) {
	c.onJoinReadPriority(func(t *tenant, result chan<- int32) {
		priority, err := c.readPriority(t)
		if apierrors.IsForbidden(err) {
			c.log.Warn("priorities are off", "error", err)
			return
		}
		result <- priority
	})
}
