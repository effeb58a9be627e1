package fakes

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

// workers is the number of goroutines per queue, and of requests that one of them sends at once.
const workers = 8

// runner owns the fakes' goroutines.
type runner struct {
	ctx   context.Context
	tasks sync.WaitGroup
}

type queue[K comparable] = workqueue.TypedRateLimitingInterface[K]

func newQueue[K comparable](run *runner) queue[K] {
	q := workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[K](10*time.Millisecond, 5*time.Second))
	run.tasks.Go(func() {
		<-run.ctx.Done()
		q.ShutDown()
	})
	return q
}

// work handles the queue's keys, and retries those that fail.
func work[K comparable](run *runner, q queue[K], handle func(context.Context, K) error) {
	for range workers {
		run.tasks.Go(func() {
			for {
				key, closed := q.Get()
				if closed || run.ctx.Err() != nil {
					return
				}
				if err := handle(run.ctx, key); err != nil {
					q.AddRateLimited(key)
				} else {
					q.Forget(key)
				}
				q.Done(key)
			}
		})
	}
}

// inParallel does all items, and returns the first error.
func inParallel[T any](limit int, items []T, do func(T) error) error {
	var group errgroup.Group
	group.SetLimit(limit)
	for _, item := range items {
		group.Go(func() error { return do(item) })
	}
	return group.Wait()
}

// lister is the part of a client that an informer needs.
type lister[L runtime.Object] interface {
	List(context.Context, metav1.ListOptions) (L, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

// plainListWatch keeps a reflector from using streaming lists, whose back-off cancelling does not interrupt.
type plainListWatch struct{ *cache.ListWatch }

func (plainListWatch) IsWatchListSemanticsUnSupported() bool { return true }

// newInformer calls changed with each object's old and new state, of which one may be nil. An object that replaces
// another of its name is reported as a removal and an addition.
func newInformer[T interface {
	runtime.Object
	metav1.Object
}, L runtime.Object](client lister[L], example T, changed func(before, after T)) (cache.Store, cache.Controller) {
	var none T
	return cache.NewInformerWithOptions(cache.InformerOptions{
		ObjectType: example,
		ListerWatcher: plainListWatch{&cache.ListWatch{
			ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
				return client.List(ctx, options)
			},
			WatchFuncWithContext: client.Watch,
		}},
		Transform: func(o any) (any, error) {
			if o, ok := o.(T); ok {
				o.SetManagedFields(nil)
			}
			return o, nil
		},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc: func(o any) { changed(none, o.(T)) },
			UpdateFunc: func(before, after any) {
				if before.(T).GetUID() != after.(T).GetUID() {
					changed(before.(T), none)
					before = none
				}
				changed(before.(T), after.(T))
			},
			DeleteFunc: func(o any) {
				if tombstone, ok := o.(cache.DeletedFinalStateUnknown); ok {
					o = tombstone.Obj
				}
				if o, ok := o.(T); ok {
					changed(o, none)
				}
			},
		},
	})
}

func (r *runner) inform(informer cache.Controller) {
	r.tasks.Go(func() { informer.RunWithContext(r.ctx) })
}

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
