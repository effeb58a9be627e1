package specimen

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
)

const (
	// requestDeadline is how a loop gets off a connection that has died without a word.
	requestDeadline = 30 * time.Second
	minBackoff      = 100 * time.Millisecond
	maxBackoff      = 5 * time.Second
)

var (
	errList  = errors.New("list failed")
	errEnded = errors.New("the server ended the watch")
)

// loop keeps a store equal to a collection on the server, and tells a handler of each change.
type loop struct {
	client    dynamic.ResourceInterface
	config    *rest.Config
	resource  string
	namespace string
	selector  string
	newObject func() any
	handler   cache.ResourceEventHandler
	log       *slog.Logger

	store  cache.Store
	filled chan struct{}
	// version is where the next watch resumes. Empty means that a list must come first.
	version string
	backoff time.Duration

	// limit bounds one request.
	limit func(context.Context) (context.Context, context.CancelFunc)
	// fetch returns the whole collection.
	fetch func(context.Context, metav1.ListOptions) (*unstructured.UnstructuredList, error)
	// resume prepares for the next attempt, and reports whether there is to be one.
	resume func(l *loop, ctx context.Context, cause error) bool
}

func newLoop[T any](c *controller, resource, namespace, selector string, handler cache.ResourceEventHandler) *loop {
	l := &loop{
		client:    c.dynamic.Resource(corev1.SchemeGroupVersion.WithResource(resource)).Namespace(namespace),
		config:    c.config,
		resource:  resource,
		namespace: namespace,
		selector:  selector,
		newObject: func() any { return new(T) },
		handler:   handler,
		log:       c.log.With("resource", resource, "namespace", namespace),
		store:     cache.NewStore(cache.MetaNamespaceKeyFunc),
		filled:    make(chan struct{}),
		limit: func(ctx context.Context) (context.Context, context.CancelFunc) {
			return context.WithTimeout(ctx, requestDeadline)
		},
		resume: (*loop).backOff,
	}
	l.fetch = l.client.List
	return l
}

func (l *loop) run(ctx context.Context) {
	for {
		began := time.Now()
		cause := l.attempt(ctx)
		if ctx.Err() != nil {
			return
		}
		if time.Since(began) > maxBackoff {
			l.backoff = 0
		}
		l.log.Info("watch interrupted", "cause", cause)
		if !l.resume(l, ctx, cause) {
			return
		}
	}
}

// attempt returns why the loop is no longer watching.
func (l *loop) attempt(ctx context.Context) error {
	if l.version == "" {
		if err := l.list(ctx); err != nil {
			return fmt.Errorf("%w: %w", errList, err)
		}
	}
	return l.watch(ctx)
}

func (l *loop) backOff(ctx context.Context, cause error) bool {
	if expired(cause) {
		l.version = ""
	}
	l.backoff = min(max(2*l.backoff, minBackoff), maxBackoff)
	return pause(ctx, wait.Jitter(l.backoff, 0.2))
}

func expired(err error) bool { return apierrors.IsResourceExpired(err) || apierrors.IsGone(err) }

func (l *loop) list(ctx context.Context) error {
	ctx, cancel := l.limit(ctx)
	defer cancel()
	list, err := l.fetch(ctx, metav1.ListOptions{LabelSelector: l.selector})
	if err != nil {
		return err
	}
	present := map[cache.ObjectName]bool{}
	for i := range list.Items {
		present[cache.MetaObjectToName(&list.Items[i])] = true
		if err := l.put(&list.Items[i]); err != nil {
			return err
		}
	}
	for _, old := range l.store.List() {
		if !present[cache.MetaObjectToName(old.(metav1.Object))] {
			if err := l.remove(old); err != nil {
				return err
			}
		}
	}
	l.version = list.GetResourceVersion()
	if !closed(l.filled) {
		close(l.filled)
	}
	return nil
}

func (l *loop) watch(ctx context.Context) error {
	ctx, cancel := l.limit(ctx)
	defer cancel()
	stream, err := l.client.Watch(ctx, metav1.ListOptions{LabelSelector: l.selector, ResourceVersion: l.version, AllowWatchBookmarks: true})
	if err != nil {
		return err
	}
	defer stream.Stop()
	for event := range stream.ResultChan() {
		if err := l.apply(event); err != nil {
			return err
		}
		l.backoff = 0
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return errEnded
}

func (l *loop) apply(event watch.Event) error {
	obj, ok := event.Object.(*unstructured.Unstructured)
	if !ok || event.Type == watch.Error {
		return apierrors.FromObject(event.Object)
	}
	var err error
	switch event.Type {
	case watch.Added, watch.Modified:
		err = l.put(obj)
	case watch.Deleted:
		err = l.remove(obj)
	}
	if err == nil {
		l.version = obj.GetResourceVersion()
	}
	return err
}

func (l *loop) put(obj *unstructured.Unstructured) error {
	typed := l.newObject()
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, typed); err != nil {
		return err
	}
	if err := l.store.Update(typed); err != nil {
		return err
	}
	l.handler.OnAdd(typed, false)
	return nil
}

func (l *loop) remove(obj any) error {
	if err := l.store.Delete(obj); err != nil {
		return err
	}
	l.handler.OnDelete(obj)
	return nil
}
