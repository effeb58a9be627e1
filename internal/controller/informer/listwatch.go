package informer

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
)

const (
	// The server is asked to end each watch after this long. One that outlives its
	// time by watchGrace has fallen into a black hole.
	minWatchSeconds    = 45
	watchJitterSeconds = 15
	watchGrace         = 10 * time.Second
)

var errCutShort = errors.New("the stream ended before its list was complete")

func (i *Informer) list(ctx context.Context) error {
	list, err := i.source.ListWithContext(ctx, metav1.ListOptions{ResourceVersion: i.version})
	if err != nil {
		return err
	}
	header, err := meta.ListAccessor(list)
	if err != nil {
		return err
	}
	objects := map[string]metav1.Object{}
	err = meta.EachListItemWithAlloc(list, func(item runtime.Object) error {
		object, err := meta.Accessor(item)
		if err == nil {
			objects[object.GetName()] = object
		}
		return err
	})
	if err == nil {
		i.load(objects, header.GetResourceVersion())
	}
	return err
}

func (i *Informer) load(objects map[string]metav1.Object, version string) {
	i.replace(objects)
	i.loaded, i.version = true, version
}

// watch follows one stream to its end. If the store is not loaded, the stream starts with the list.
func (i *Informer) watch(ctx context.Context, watchdog *time.Timer) error {
	seconds := minWatchSeconds + rand.Int64N(watchJitterSeconds)
	options := metav1.ListOptions{ResourceVersion: i.version, AllowWatchBookmarks: true, TimeoutSeconds: &seconds}
	if !i.loaded {
		options.SendInitialEvents, options.ResourceVersionMatch = new(true), metav1.ResourceVersionMatchNotOlderThan
	}
	stream, err := i.source.WatchWithContext(ctx, options)
	if err != nil {
		return err
	}
	defer func() {
		stream.Stop()
		for range stream.ResultChan() { // The channel closes when the stream's goroutine is done.
		}
	}()
	if !i.loaded {
		if err := i.readList(stream, watchdog); err != nil {
			return err
		}
	}
	watchdog.Reset(time.Duration(seconds)*time.Second + watchGrace)
	i.opened()
	return i.readChanges(stream)
}

func (i *Informer) opened() {
	i.patience = firstPatience
	i.setErr(nil)
	select {
	case <-i.synced:
	default:
		close(i.synced)
	}
}

func (i *Informer) readList(stream watch.Interface, watchdog *time.Timer) error {
	objects := map[string]metav1.Object{}
	for event := range stream.ResultChan() {
		object, err := objectOf(event)
		switch {
		case err != nil:
			return err
		case event.Type == watch.Deleted:
			delete(objects, object.GetName())
		case event.Type == watch.Added:
			watchdog.Reset(i.patience)
			fallthrough
		case event.Type == watch.Modified:
			objects[object.GetName()] = object
		case object.GetAnnotations()[metav1.InitialEventsAnnotationKey] == "true":
			i.load(objects, object.GetResourceVersion())
			return nil
		}
	}
	return errCutShort
}

func (i *Informer) readChanges(stream watch.Interface) error {
	defer func(start time.Time) {
		if time.Since(start) >= healthyWatch {
			i.delays.Reset()
		}
	}(time.Now())
	for event := range stream.ResultChan() {
		object, err := objectOf(event)
		if err != nil {
			return err
		}
		i.version = object.GetResourceVersion()
		switch event.Type {
		case watch.Bookmark:
			continue
		case watch.Deleted:
			i.delete(object.GetName())
		default:
			i.put(object)
		}
		i.delays.Reset()
	}
	return nil
}

func objectOf(event watch.Event) (metav1.Object, error) {
	if event.Type == watch.Error {
		return nil, apierrors.FromObject(event.Object)
	}
	return meta.Accessor(event.Object)
}
