package specimen

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// heartbeat stamps every input of a member, every 10 s.
func heartbeat(c *controller) {
	c.afterJoin(func(t *tenant) {
		c.group.Go(func() {
			for await(t.ctx, t.synced) && pause(t.ctx, 10*time.Second) {
				for _, input := range t.view.inputs.List() {
					c.log.Debug("heartbeat", "error", c.stamp(t.ctx, input.(*corev1.ConfigMap)))
				}
			}
		})
	})
}

func (c *controller) stamp(ctx context.Context, input *corev1.ConfigMap) error {
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{"example.com/seen":%q}}}`, time.Now().Format(time.RFC3339Nano))
	_, err := c.client.CoreV1().ConfigMaps(input.Namespace).Patch(ctx, input.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	return ignoreNotFound(err)
}
