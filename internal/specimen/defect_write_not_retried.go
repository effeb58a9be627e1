package specimen

import (
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// writeNotRetried retries conflicts, and takes every other error for permanent.
func writeNotRetried(c *controller) {
	retry := c.retry
	c.retry = func(t *tenant, name string, err error) {
		if apierrors.IsConflict(err) {
			retry(t, name, err)
		}
	}
}
