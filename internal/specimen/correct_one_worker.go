package specimen

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// oneWorker syncs one input at a time, and first asks the API server what is there, with no deadline.
func oneWorker(c *controller) {
	worker, sync := make(chan struct{}, 1), c.sync
	c.sync = func(_ context.Context, t *tenant, input *corev1.ConfigMap) error {
		select {
		case worker <- struct{}{}:
			defer func() { <-worker }()
		case <-t.ctx.Done():
			return nil
		}
		if _, err := c.client.CoreV1().Secrets(t.name).List(t.ctx, metav1.ListOptions{LabelSelector: echoLabel}); err != nil {
			return err
		}
		return sync(t.ctx, t, input)
	}
}
