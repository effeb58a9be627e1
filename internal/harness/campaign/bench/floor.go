package bench

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/connrotation"
)

const (
	floorNamespace = "bench-floor"
	floorLabel     = "kubechurn.io/floor"
	// floorWatchSeconds outlasts any run.
	floorWatchSeconds = 30 * 24 * 60 * 60
)

// floor is a bare watcher behind the proxy, whose latency no subject can beat. It watches its own label, which the
// subject ignores. Otherwise the subject's work would slow it down, and make the subject look better by comparison.
type floor struct {
	stream watch.Interface
	client rest.Interface
	dialer *connrotation.Dialer
}

func (r *runner) watchFloor(ctx context.Context) (*floor, error) {
	if err := r.Namespaces.Create(ctx, floorNamespace); err != nil {
		return nil, err
	}
	token, err := r.env.Cluster.Token(ctx, "")
	if err != nil {
		return nil, err
	}
	f := &floor{dialer: connrotation.NewDialer(new(net.Dialer).DialContext)}
	host, ca := r.Proxy.Endpoint(r.Group.UnderTest()[0].Name)
	client, err := typedcorev1.NewForConfig(&rest.Config{
		QPS: -1, Host: host, BearerToken: token, TLSClientConfig: rest.TLSClientConfig{CAData: ca},
		ContentConfig: rest.ContentConfig{ContentType: runtime.ContentTypeProtobuf},
		Dial:          f.dialer.DialContext, Proxy: func(*http.Request) (*url.URL, error) { return nil, nil },
	})
	if err != nil {
		return nil, err
	}
	f.client = client.RESTClient()
	options := metav1.ListOptions{LabelSelector: floorLabel, TimeoutSeconds: new(int64(floorWatchSeconds))}
	if f.stream, err = client.Namespaces().Watch(ctx, options); err != nil {
		f.dialer.CloseAll()
		return nil, err
	}
	return f, nil
}

func (f *floor) stop() {
	f.stream.Stop()
	f.dialer.CloseAll()
}

// setFloorLabel sets the label to a JSON value, and returns the times at which that was sent and at which the watcher
// saw it. It calls react as soon as the watcher has seen it.
func (r *runner) setFloorLabel(ctx context.Context, value string, want watch.EventType, react func()) (sent, seen time.Duration, err error) {
	patch := fmt.Appendf(nil, `{"metadata":{"labels":{%q:%s}}}`, floorLabel, value)
	patched := make(chan error, 1)
	go func() {
		sent = r.Recorder.Now()
		_, err := r.Namespaces.Client.Patch(ctx, floorNamespace, types.MergePatchType, patch, metav1.PatchOptions{})
		patched <- err
	}()
	unseen := r.floor.await(want, r.Subject.Timeouts.Served)
	if seen = r.Recorder.Now(); unseen == nil {
		react()
	}
	err = errors.Join(<-patched, unseen)
	return sent, seen, err
}

// await waits for an event of that type. It needs no context, since the stream ends with the one that opened it.
func (f *floor) await(want watch.EventType, within time.Duration) error {
	timeout := time.After(within)
	for {
		select {
		case event, open := <-f.stream.ResultChan():
			if event.Type == want {
				return nil
			}
			if !open || event.Type == watch.Error {
				return errors.New("the bare watcher's stream ended")
			}
		case <-timeout:
			return fmt.Errorf("the bare watcher saw no change for %s", within)
		}
	}
}
