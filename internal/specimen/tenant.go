package specimen

import (
	"context"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

const syncTimeout = 10 * time.Second

// tenant is one membership of one namespace. Each has its own queue and worker, so that none can hold up another.
type tenant struct {
	name   string
	uid    types.UID
	ctx    context.Context
	cancel context.CancelFunc
	// queue holds names of inputs.
	queue workqueue.TypedRateLimitingInterface[string]

	// view may be read once synced is closed.
	view   *view
	synced chan struct{}
}

// view is a cache that covers a tenant's objects and feeds its queue.
type view struct {
	inputs, echoes cache.Store
	// filled are done once the caches have been listed.
	filled []<-chan struct{}
	// release is called after the view's context has ended.
	release func()
}

func (v *view) wait(ctx context.Context) bool {
	for _, filled := range v.filled {
		if !await(ctx, filled) {
			return false
		}
	}
	return true
}

func newQueue[T comparable]() workqueue.TypedRateLimitingInterface[T] {
	return workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[T]())
}

func newTenant(ctx context.Context, ns *corev1.Namespace) *tenant {
	t := &tenant{name: ns.Name, uid: ns.UID, queue: newQueue[string](), synced: make(chan struct{})}
	t.ctx, t.cancel = context.WithCancel(ctx)
	return t
}

func (t *tenant) publish(v *view) {
	t.view = v
	close(t.synced)
}

// input returns nil unless the tenant exists, has synced and has that input.
func (t *tenant) input(name string) *corev1.ConfigMap {
	if t == nil || !closed(t.synced) {
		return nil
	}
	if input := cached[corev1.ConfigMap](t.view.inputs, t.name, name); input != nil && isInput(input) {
		return input
	}
	return nil
}

func cached[T any](store cache.Store, namespace, name string) *T {
	obj, _, _ := store.GetByKey(cache.NewObjectName(namespace, name).String())
	found, _ := obj.(*T)
	return found
}

// handler queues the input behind each changed object of the tenant, whose name is the input's plus suffix.
func (t *tenant) handler(suffix string) cache.ResourceEventHandler {
	return onChange(func(changed cache.ObjectName) {
		if name, ok := strings.CutSuffix(changed.Name, suffix); ok && changed.Namespace == t.name {
			t.queue.Add(name)
		}
	})
}

func onChange(f func(cache.ObjectName)) cache.ResourceEventHandler {
	notify := func(obj any) {
		if name, err := cache.DeletionHandlingObjectToName(obj); err == nil {
			f(name)
		}
	}
	return cache.ResourceEventHandlerFuncs{AddFunc: notify, UpdateFunc: func(_, obj any) { notify(obj) }, DeleteFunc: notify}
}

func (c *controller) serveTenant(t *tenant) {
	v := c.open(t.ctx, t)
	defer v.release()
	defer t.queue.ShutDown()
	if !v.wait(t.ctx) {
		return
	}
	t.publish(v)
	c.work(t)
}

func (c *controller) drainQueue(t *tenant) {
	context.AfterFunc(t.ctx, t.queue.ShutDown)
	for {
		name, shutDown := t.queue.Get()
		if shutDown || t.ctx.Err() != nil {
			return
		}
		if err := c.syncName(t, name); err != nil {
			c.log.Warn("sync failed", "namespace", t.name, "name", name, "error", err)
			c.retry(t, name, err)
		} else {
			t.queue.Forget(name)
		}
		t.queue.Done(name)
	}
}

func (c *controller) syncName(t *tenant, name string) error {
	input := t.input(name)
	if input == nil {
		return nil // The garbage collector removes the echo.
	}
	ctx, cancel := context.WithTimeout(t.ctx, syncTimeout)
	defer cancel()
	return c.sync(ctx, t, input)
}
