package specimen

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
)

// leaveThenDeleteLeaks waits for a deleted namespace's tenant to stop, which one that has left will not do again.
func leaveThenDeleteLeaks(c *controller) {
	c.background = append(c.background, func() {
		factory := c.factory(metav1.NamespaceAll, "")
		c.addHandler(factory.Core().V1().Namespaces().Informer(), cache.ResourceEventHandlerFuncs{DeleteFunc: func(obj any) {
			if ns, ok := obj.(*corev1.Namespace); ok && !labelled(ns) {
				go await(c.ctx, make(chan struct{}))
			}
		}})
		c.runFactory(factory)
	})
}
