package specimen

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/informers"
)

// stoppedInformerReused remembers each namespace's factory for good. A stopped informer cannot start again, yet still
// says that it has synced.
func stoppedInformerReused(c *controller) { c.rememberFactories() }

// stoppedInformerAfterDelete forgets the factory of a namespace that loses its label, but not of one that is deleted.
func stoppedInformerAfterDelete(c *controller) {
	factories, forget := c.rememberFactories(), c.forget
	c.forget = func(deleted any) {
		forget(deleted)
		if ns, ok := deleted.(*corev1.Namespace); ok && ns.DeletionTimestamp == nil {
			factories.Delete(ns.Name)
		}
	}
}

func (c *controller) rememberFactories() *sync.Map {
	var factories sync.Map
	c.open = func(ctx context.Context, t *tenant) *view {
		factory, _ := factories.LoadOrStore(t.name, c.factory(t.name, echoLabel))
		return c.openFactory(ctx, t, factory.(informers.SharedInformerFactory))
	}
	return &factories
}
