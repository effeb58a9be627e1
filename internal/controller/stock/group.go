// Package stock runs the platform's parts on client-go's informers in place of the lifecycle library's.
package stock

import (
	"context"
	"errors"
	"sync"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/kubechurn/kubechurn/controller"
	"github.com/kubechurn/kubechurn/internal/controller/tenancy"
)

// Informers is a set of shared informers on one namespace.
type Informers interface {
	For(ctx context.Context, resource controller.Resource) (cache.SharedIndexInformer, error)
	// WaitForCacheSync waits in the way that is usual for the design.
	WaitForCacheSync(ctx context.Context) bool
}

// Open makes a tenant's informers. ctx ends when the tenant leaves.
type Open func(ctx context.Context, namespace string) (Informers, error)

// Group makes one subscriber of parts that share a set of informers for each tenant.
func Group(name string, open Open, parts ...tenancy.Subscriber) tenancy.Subscriber {
	return &group{name: name, parts: parts, open: open}
}

type group struct {
	name  string
	parts []tenancy.Subscriber
	open  Open
	views tenancy.Table[[]*view]
}

func (g *group) Name() string { return g.name }

// Add adds the parts in parallel, so that their waits do not add up.
func (g *group) Add(tenant tenancy.Tenant) error {
	shared, err := g.open(tenant.Context(), tenant.Name())
	if err != nil {
		return err
	}
	var adds errgroup.Group
	views := make([]*view, len(g.parts))
	for i, part := range g.parts {
		views[i] = &view{Tenant: tenant, shared: shared}
		adds.Go(func() error { return part.Add(views[i]) })
	}
	err = adds.Wait()
	g.views.Put(tenant.Name(), &views)
	return err
}

// Remove waits for running handlers, but not for the informers.
func (g *group) Remove(namespace string) {
	views := g.views.Get(namespace)
	if views == nil {
		return
	}
	g.views.Delete(namespace)
	for i, v := range *views {
		v.handling.Lock()
		g.parts[i].Remove(namespace)
		v.handling.Unlock()
	}
}

// view is one part's hold on the shared informers. Its methods are called from the part's Add alone.
type view struct {
	tenancy.Tenant
	shared Informers

	handled []cache.DoneChecker
	err     error
	// handling runs the part's handlers one at a time, as it expects.
	handling sync.Mutex
}

func (v *view) Watch(resource controller.Resource, handler tenancy.Handler) tenancy.Store {
	informer, err := v.shared.For(v.Context(), resource)
	if err == nil && handler != nil {
		err = v.register(informer, handler)
	}
	if err != nil {
		v.err = errors.Join(v.err, err)
		return store{cache.NewStore(cache.MetaNamespaceKeyFunc), v.Name()}
	}
	return store{informer.GetStore(), v.Name()}
}

func (v *view) register(informer cache.SharedIndexInformer, handler tenancy.Handler) error {
	handle := func(before, after any) {
		v.handling.Lock()
		defer v.handling.Unlock()
		if v.Context().Err() == nil {
			handler(objectOf(before), objectOf(after))
		}
	}
	registration, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(object any) { handle(nil, object) },
		UpdateFunc: handle,
		DeleteFunc: func(object any) { handle(object, nil) },
	})
	if err == nil {
		v.handled = append(v.handled, registration.HasSyncedChecker())
	}
	return err
}

// WaitForSync waits for the handlers without polling, so that it adds nothing to the design's own wait.
func (v *view) WaitForSync() error {
	ctx := v.Context()
	if v.err == nil && v.shared.WaitForCacheSync(ctx) && cache.WaitFor(ctx, "", v.handled...) {
		return nil
	}
	return errors.Join(errors.New("the informers did not sync"), v.err)
}

func objectOf(item any) metav1.Object {
	if tombstone, ok := item.(cache.DeletedFinalStateUnknown); ok {
		item = tombstone.Obj
	}
	object, _ := item.(metav1.Object)
	return object
}

type store struct {
	items     cache.Store
	namespace string
}

func (s store) Get(name string) (metav1.Object, bool) {
	item, exists, _ := s.items.GetByKey(s.namespace + "/" + name) // An in-memory store has no errors.
	return objectOf(item), exists
}

func (s store) List() []metav1.Object {
	var objects []metav1.Object
	for _, item := range s.items.List() {
		objects = append(objects, objectOf(item))
	}
	return objects
}
