package bench

import (
	"context"
	"errors"
	"io"
	"path"
	"time"

	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

// timeAddFloor measures the least time that an add can take: the bare watcher sees a label, and opens the same watches
// as the subject would.
func (r *runner) timeAddFloor(ctx context.Context) (time.Duration, error) {
	if err := r.pause(ctx, serverTick); err != nil {
		return 0, err
	}
	type opening struct {
		stream io.Closer
		err    error
	}
	openings := make(chan opening, len(r.watched))
	all := r.watchCounter.when(floorNamespace, func(t traffic) bool { return t.established >= len(r.watched) })
	sent, seen, err := r.setFloorLabel(ctx, `"true"`, watch.Added, func() {
		for _, like := range r.watched {
			go func() {
				stream, err := r.floor.watchLike(like).Stream(ctx)
				openings <- opening{stream, err}
			}()
		}
	})
	if err != nil {
		return 0, err
	}
	var streams []io.Closer
	for range r.watched {
		if o := <-openings; o.err != nil {
			err = errors.Join(err, o.err)
		} else {
			streams = append(streams, o.stream)
		}
	}
	for _, stream := range streams {
		_ = stream.Close()
	}
	if _, _, unset := r.setFloorLabel(ctx, "null", watch.Deleted, func() {}); err != nil || unset != nil {
		return 0, errors.Join(err, unset)
	}
	reached, err := r.follow(ctx, goal{namespace: floorNamespace, within: r.Subject.Timeouts.Served, wanted: "all"}, all)
	if err != nil {
		return 0, err
	}
	return max(seen, reached) - sent, r.await(ctx, goal{
		namespace: floorNamespace, within: r.Subject.Timeouts.Released, wanted: "none", watches: func(t traffic) bool { return t.open == 0 },
	})
}

// watchLike builds a watch like one of the subject's, in the floor's namespace. It leaves out the selector, since that
// namespace is empty.
func (f *floor) watchLike(like *history.Request) *rest.Request {
	root := path.Join("/apis", like.Group, like.Version)
	if like.Group == "" {
		root = path.Join("/api", like.Version)
	}
	request := f.client.Get().AbsPath(root, "namespaces", floorNamespace, like.Resource).Param("watch", "true").Param("resourceVersion", "0")
	if like.StreamingList {
		return request.Param("sendInitialEvents", "true").Param("allowWatchBookmarks", "true").Param("resourceVersionMatch", "NotOlderThan")
	}
	return request
}
