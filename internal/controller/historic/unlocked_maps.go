package historic

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubechurn/kubechurn/controller"
	"github.com/kubechurn/kubechurn/internal/controller/platform"
	"github.com/kubechurn/kubechurn/internal/controller/tenancy"
)

func unlockedMaps() Variant {
	return Variant{
		Name:      "unlocked-maps",
		NeedsRace: true,
		Summary:   "Adding and removing a tenant wrote to the executors' lister maps, without a lock, while other tenants' handlers read them.",
		Apply: func(_ context.Context, plan *platform.Plan) {
			plan.Arrange = func(parts platform.Parts) []tenancy.Subscriber {
				parts.Executors = wrap(parts.Executors, func(part tenancy.Subscriber) tenancy.Subscriber {
					return sharedListers{part, listerMap{}}
				})
				return parts.All()
			}
		},
	}
}

// listerMap is shared by all tenants of one executor. It has no lock, which is the bug.
type listerMap map[listerKey]tenancy.Store

type listerKey struct{ namespace, resource string }

type sharedListers struct {
	tenancy.Subscriber
	listers listerMap
}

func (s sharedListers) Add(tenant tenancy.Tenant) error {
	return s.Subscriber.Add(mappedTenant{tenant, s.listers})
}

func (s sharedListers) Remove(namespace string) {
	s.Subscriber.Remove(namespace)
	for key := range s.listers {
		if key.namespace == namespace {
			delete(s.listers, key)
		}
	}
}

type mappedTenant struct {
	tenancy.Tenant
	listers listerMap
}

func (t mappedTenant) Watch(resource controller.Resource, handler tenancy.Handler) tenancy.Store {
	key := listerKey{t.Name(), resource.Resource}
	t.listers[key] = t.Tenant.Watch(resource, handler)
	return mappedStore{t.listers, key}
}

// mappedStore looks its lister up in the map on every use.
type mappedStore struct {
	listers listerMap
	key     listerKey
}

func (s mappedStore) Get(name string) (metav1.Object, bool) {
	if lister := s.listers[s.key]; lister != nil {
		return lister.Get(name)
	}
	return nil, false
}

func (s mappedStore) List() []metav1.Object {
	if lister := s.listers[s.key]; lister != nil {
		return lister.List()
	}
	return nil
}
