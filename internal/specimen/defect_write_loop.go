package specimen

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
)

// stampsEverySync notes the time of each sync on the input, whose event starts the next.
func stampsEverySync(c *controller) {
	sync := c.sync
	c.sync = func(ctx context.Context, t *tenant, input *corev1.ConfigMap) error {
		return errors.Join(sync(ctx, t, input), c.stamp(ctx, input))
	}
}
