package specimen

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// polling reads each tenant's quotas once a second, for as long as it is a member.
func polling(c *controller) {
	c.afterJoin(func(t *tenant) { c.group.Go(func() { c.pollQuotas(t.ctx, t.name) }) })
}

func (c *controller) pollQuotas(ctx context.Context, namespace string) {
	for pause(ctx, time.Second) {
		if _, err := c.client.CoreV1().ResourceQuotas(namespace).List(ctx, metav1.ListOptions{}); err != nil {
			c.log.Warn("cannot read quotas", "namespace", namespace, "error", err)
		}
	}
}
