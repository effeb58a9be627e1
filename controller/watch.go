package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubechurn/kubechurn/internal/controller/informer"
)

// Resource names the objects of a tenant to watch. Equal values share one watch.
type Resource struct {
	schema.GroupVersionResource
	// Selector is an optional label selector.
	Selector string
}

// Cache holds a tenant's objects of one resource, without their managedFields.
// The objects are shared: copy one before changing it.
type Cache[T metav1.Object] struct{ store *informer.Store }

// Get returns the named object, if there is one.
func (c *Cache[T]) Get(name string) (T, bool) {
	object := c.store.Get(name)
	return as[T](object), object != nil
}

// List returns the objects in no particular order.
func (c *Cache[T]) List() []T {
	objects := c.store.List()
	list := make([]T, len(objects))
	for i, object := range objects {
		list[i] = as[T](object)
	}
	return list
}

// Watch starts caching a resource in the tenant's namespace, and returns at once.
// T is the resource's type in [Options.Scheme], such as *corev1.Pod.
//
// The handler, if there is one, hears of each existing object and each change: before is nil for
// a new object, and after is nil for a deleted one. A subscriber's handlers for one tenant run one
// at a time and in order, and none starts after the context of Add has ended.
func Watch[T metav1.Object](tenant *Tenant, resource Resource, handler func(before, after T)) *Cache[T] {
	var listener informer.Listener
	if handler != nil {
		listener = func(before, after metav1.Object) {
			tenant.post(func() { handler(as[T](before), as[T](after)) })
		}
	}
	return &Cache[T]{store: tenant.watch(resource, listener)}
}

// as panics on the wrong type: a cache that only seemed empty would hide the mistake.
func as[T metav1.Object](object metav1.Object) (typed T) {
	if object != nil {
		typed = object.(T)
	}
	return typed
}

type tenantWatch struct {
	resource Resource
	informer *informer.Informer
	detach   func()
}

func (t *Tenant) watch(resource Resource, listener informer.Listener) *informer.Store {
	if !t.enter() {
		return &informer.Store{}
	}
	defer t.running.Done()
	w := tenantWatch{resource: resource, informer: t.inc.informerFor(resource), detach: func() {}}
	if listener != nil {
		w.detach = w.informer.Listen(listener)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.watches = append(t.watches, w)
	return &w.informer.Store
}

// enter makes removal wait for the caller, unless it has begun.
func (t *Tenant) enter() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ctx.Err() != nil {
		return false
	}
	t.running.Add(1)
	return true
}

func (t *Tenant) currentWatches() []tenantWatch {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.watches)
}

// WaitForSync waits until the subscriber's caches are filled and its handlers have seen what is in
// them. After [Options.SyncDeadline] it returns an error that wraps the API server's.
// The manager calls it after Add, so Add needs it only to read a cache. A handler must not call it.
func (t *Tenant) WaitForSync() error {
	watches := t.currentWatches()
	if len(watches) == 0 {
		return context.Cause(t.ctx)
	}
	if err := t.awaitInformers(watches); err != nil {
		return err
	}
	handled := make(chan struct{})
	t.post(func() { close(handled) })
	select {
	case <-handled:
	case <-t.ctx.Done():
	}
	return context.Cause(t.ctx)
}

func (t *Tenant) awaitInformers(watches []tenantWatch) error {
	deadline := t.inc.manager.options.SyncDeadline
	ctx, cancel := context.WithTimeout(t.ctx, deadline)
	defer cancel()
	var errs []error
	for _, w := range watches {
		select {
		case <-w.informer.Synced():
		case <-ctx.Done():
		}
		if !isClosed(w.informer.Synced()) {
			cause := cmp.Or(w.informer.Err(), ctx.Err())
			errs = append(errs, fmt.Errorf("%s did not sync within %s: %w", w.resource.GroupResource(), deadline, cause))
		}
	}
	return cmp.Or(context.Cause(t.ctx), errors.Join(errs...))
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
