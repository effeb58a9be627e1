package specimen

import (
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/cache"
)

// outsiderServed is clusterWide with a catch-all for inputs that arrive before their namespace's label. It passes over
// namespaces that have ever joined, and takes every other for a tenant to be.
func outsiderServed(c *controller) {
	var known sync.Map
	c.afterJoin(func(t *tenant) { known.Store(t.name, true) })
	c.addHandler(c.shareInformers(), cache.ResourceEventHandlerFuncs{AddFunc: func(obj any) {
		input := obj.(*corev1.ConfigMap)
		if _, ok := known.Load(input.Namespace); ok || !isInput(input) {
			return
		}
		if err := c.create(c.ctx, echoOf(input)); err != nil {
			c.log.Warn("early echo failed", "namespace", input.Namespace, "error", err)
		}
	}})
}
