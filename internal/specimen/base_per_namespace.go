package specimen

import (
	"cmp"
	"context"

	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"
)

// perNamespace starts an informer factory for each tenant, on the tenant's context.
func perNamespace(c *controller) {
	c.open = func(ctx context.Context, t *tenant) *view {
		return c.openFactory(ctx, t, c.factory(t.name, echoLabel))
	}
}

func (c *controller) openFactory(ctx context.Context, t *tenant, factory informers.SharedInformerFactory) *view {
	v := c.subscribe(t, factory.Core().V1().ConfigMaps().Informer(), factory.Core().V1().Secrets().Informer())
	v.release = factory.Shutdown
	factory.StartWithContext(ctx)
	return v
}

// subscribe adds the tenant's handlers to two informers. Releasing the view removes them.
func (c *controller) subscribe(t *tenant, inputs, echoes cache.SharedIndexInformer) *view {
	removeInputs := c.addHandler(inputs, c.heeding(t.handler("")))
	removeEchoes := c.addHandler(echoes, c.heeding(t.handler(echoSuffix)))
	return &view{
		inputs: inputs.GetStore(),
		echoes: echoes.GetStore(),
		filled: []<-chan struct{}{inputs.HasSyncedChecker().Done(), echoes.HasSyncedChecker().Done()},
		release: func() {
			removeInputs()
			removeEchoes()
		},
	}
}

func (c *controller) heeding(handler cache.ResourceEventHandler) cache.ResourceEventHandler {
	pass := func(before, after any) {
		if c.heeds(before, after) {
			handler.OnAdd(cmp.Or(after, before), false)
		}
	}
	return cache.ResourceEventHandlerFuncs{AddFunc: func(obj any) { pass(nil, obj) }, UpdateFunc: pass, DeleteFunc: func(obj any) { pass(obj, nil) }}
}

func (c *controller) addHandler(informer cache.SharedIndexInformer, handler cache.ResourceEventHandler) (remove func()) {
	registration, err := informer.AddEventHandler(handler)
	if err != nil {
		c.log.Error("cannot add a handler", "error", err)
		return func() {}
	}
	return func() {
		if err := informer.RemoveEventHandler(registration); err != nil {
			c.log.Error("cannot remove a handler", "error", err)
		}
	}
}
