package specimen

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const settingsName = "echo-settings"

// provisioning gives each new tenant a ConfigMap of settings, which every later write reads.
func provisioning(c *controller) {
	work, create := c.work, c.create
	c.work = func(t *tenant) {
		c.provision(t)
		work(t)
	}
	c.create = func(ctx context.Context, echo *corev1.Secret) error {
		settings, err := c.client.CoreV1().ConfigMaps(echo.Namespace).Get(ctx, settingsName, metav1.GetOptions{})
		if err != nil {
			return fmt.Errorf("reading the settings: %w", err)
		}
		echo.Annotations = settings.Data
		return create(ctx, echo)
	}
}

// provision returns when the settings exist or the tenant has left.
func (c *controller) provision(t *tenant) {
	settings := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: settingsName},
		Data:       map[string]string{"tenant-id": string(t.uid)},
	}
	for backoff := minBackoff; ; backoff = min(2*backoff, maxBackoff) {
		_, err := c.client.CoreV1().ConfigMaps(t.name).Create(t.ctx, settings, metav1.CreateOptions{})
		if ignoreExists(err) == nil || !pause(t.ctx, backoff) {
			return
		}
	}
}
