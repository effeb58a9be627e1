package specimen

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// farewell tries once to leave a note in a tenant that is being deleted. The server refuses it.
func farewell(c *controller) {
	c.onTerminating(func(namespace string) {
		c.log.Info("farewell", "namespace", namespace, "error", c.writeFarewell(namespace))
	})
}

// onTerminating runs f in a goroutine when a tenant's namespace begins to terminate.
func (c *controller) onTerminating(f func(namespace string)) {
	observe := c.observe
	c.observe = func(ns *corev1.Namespace) {
		if ns.DeletionTimestamp != nil && c.tenant(ns.Name) != nil {
			c.group.Go(func() { f(ns.Name) })
		}
		observe(ns)
	}
}

func (c *controller) writeFarewell(namespace string) error {
	ctx, cancel := context.WithTimeout(c.ctx, 2*time.Second)
	defer cancel()
	note := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "echo-farewell"}}
	_, err := c.client.CoreV1().ConfigMaps(namespace).Create(ctx, note, metav1.CreateOptions{})
	return err
}
