package historic

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/kubechurn/kubechurn/controller"
	"github.com/kubechurn/kubechurn/internal/controller/apiclient"
	"github.com/kubechurn/kubechurn/internal/controller/platform"
	"github.com/kubechurn/kubechurn/internal/controller/tenancy"
)

func informerLeak() Variant {
	return Variant{
		Name:     "informer-leak",
		Severity: "high",
		Summary: "Each time a namespace was added, the executors started fresh informers on the process's context, " +
			"so removal neither stopped them nor waited for them.",
		Apply: func(ctx context.Context, plan *platform.Plan) {
			plan.Arrange = func(parts platform.Parts) []tenancy.Subscriber {
				parts.Executors = wrap(parts.Executors, func(part tenancy.Subscriber) tenancy.Subscriber {
					return &ownInformers{Subscriber: part, process: ctx, api: plan.API}
				})
				return parts.All()
			}
		},
	}
}

// ownInformers gives a part client-go informers of its own in place of the tenant's.
type ownInformers struct {
	tenancy.Subscriber
	process context.Context
	api     *apiclient.Client
}

func (o *ownInformers) Add(tenant tenancy.Tenant) error {
	return o.Subscriber.Add(&leakyTenant{Tenant: tenant, owner: o})
}

type leakyTenant struct {
	tenancy.Tenant
	owner  *ownInformers
	synced []cache.DoneChecker
}

func (t *leakyTenant) Watch(resource controller.Resource, handler tenancy.Handler) tenancy.Store {
	if handler == nil {
		handler = func(_, _ metav1.Object) {}
	}
	source := t.owner.api.In(t.Name(), resource.GroupVersionResource).Matching(resource.Selector)
	store, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: &cache.ListWatch{ListWithContextFunc: source.ListWithContext, WatchFuncWithContext: source.WatchWithContext},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(object any) { handler(nil, objectOf(object)) },
			UpdateFunc: func(before, after any) { handler(objectOf(before), objectOf(after)) },
			DeleteFunc: func(object any) { handler(objectOf(object), nil) },
		},
	})
	go informer.RunWithContext(t.owner.process) // The bug: this should be the tenant's context.
	t.synced = append(t.synced, informer.HasSyncedChecker())
	return namespacedStore{store, t.Name()}
}

func (t *leakyTenant) WaitForSync() error {
	if !cache.WaitFor(t.Context(), "", t.synced...) {
		return errors.New("the tenant left before its informers synced")
	}
	return nil
}

func objectOf(item any) metav1.Object {
	if tombstone, ok := item.(cache.DeletedFinalStateUnknown); ok {
		item = tombstone.Obj
	}
	object, _ := item.(metav1.Object)
	return object
}

type namespacedStore struct {
	store     cache.Store
	namespace string
}

func (s namespacedStore) Get(name string) (metav1.Object, bool) {
	item, exists, _ := s.store.GetByKey(s.namespace + "/" + name) // An in-memory store has no errors.
	return objectOf(item), exists
}

func (s namespacedStore) List() []metav1.Object {
	var objects []metav1.Object
	for _, item := range s.store.List() {
		objects = append(objects, objectOf(item))
	}
	return objects
}
