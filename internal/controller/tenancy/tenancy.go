// Package tenancy is all that the platform's parts know of the tenant lifecycle,
// so that the same parts can run on other informer designs.
package tenancy

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubechurn/kubechurn/controller"
)

// Subscriber is a part of the platform. For one namespace, Add and Remove alternate,
// and Remove comes after the part's handlers and goroutines have returned.
type Subscriber interface {
	Name() string
	Add(tenant Tenant) error
	Remove(namespace string)
}

// Tenant is one part's view of one tenant. See [controller.Tenant].
type Tenant interface {
	Name() string
	// Context ends when the part is to stop serving the tenant.
	Context() context.Context
	// Watch starts an informer and returns at once. The handler may be nil.
	Watch(resource controller.Resource, handler Handler) Store
	WaitForSync() error
	Go(f func(ctx context.Context))
}

// Handler hears of a change: before is nil for a new object, and after is nil for a deleted one.
type Handler func(before, after metav1.Object)

// Store holds a tenant's objects of one resource, by name.
type Store interface {
	Get(name string) (metav1.Object, bool)
	List() []metav1.Object
}

// Subscribe runs a part on the lifecycle library.
func Subscribe(part Subscriber) controller.Subscriber {
	return controller.Subscriber{
		Name:   part.Name(),
		Add:    func(ctx context.Context, t *controller.Tenant) error { return part.Add(managed{t, ctx}) },
		Remove: func(t *controller.Tenant) { part.Remove(t.Name()) },
	}
}

type managed struct {
	*controller.Tenant
	ctx context.Context
}

func (m managed) Context() context.Context { return m.ctx }

func (m managed) Watch(resource controller.Resource, handler Handler) Store {
	return controller.Watch(m.Tenant, resource, handler)
}

// Lister is a typed view of a Store.
type Lister[T metav1.Object] struct{ store Store }

// Watch is [Tenant.Watch] for objects of type T.
func Watch[T metav1.Object](tenant Tenant, resource controller.Resource, handler func(before, after T)) Lister[T] {
	if handler == nil {
		return Lister[T]{tenant.Watch(resource, nil)}
	}
	return Lister[T]{tenant.Watch(resource, func(before, after metav1.Object) { handler(as[T](before), as[T](after)) })}
}

// Get returns the named object, or nil.
func (l Lister[T]) Get(name string) T {
	object, _ := l.store.Get(name)
	return as[T](object)
}

// Filter returns the objects that keep accepts, in no particular order.
func (l Lister[T]) Filter(keep func(T) bool) []T {
	var kept []T
	for _, object := range l.store.List() {
		if typed := as[T](object); keep(typed) {
			kept = append(kept, typed)
		}
	}
	return kept
}

func as[T metav1.Object](object metav1.Object) T {
	typed, _ := object.(T)
	return typed
}
