package specimen

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/gorilla/websocket"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

// overWebSocket watches as fabric8 does.
func overWebSocket(l *loop) { l.client = socketClient{l.client, l} }

type socketClient struct {
	dynamic.ResourceInterface
	loop *loop
}

func (c socketClient) Watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	l, collection := c.loop, c.loop.resource
	if l.namespace != "" {
		collection = path.Join("namespaces", l.namespace, collection)
	}
	tlsConfig, err := rest.TLSConfigFor(l.config)
	if err != nil {
		return nil, err
	}
	tlsConfig.NextProtos = nil
	query := url.Values{"watch": {"true"}, "labelSelector": {options.LabelSelector}, "resourceVersion": {options.ResourceVersion}}
	// The dialer heeds a deadline, but not a cancellation once it has connected.
	dialer := websocket.Dialer{TLSClientConfig: tlsConfig, NetDial: func(network, address string) (net.Conn, error) {
		conn, err := l.config.Dial(ctx, network, address)
		if err == nil {
			context.AfterFunc(ctx, func() { _ = conn.Close() })
		}
		return conn, err
	}}
	conn, answer, err := dialer.DialContext(ctx, "wss"+strings.TrimPrefix(l.config.Host, "https")+"/api/v1/"+collection+"?"+query.Encode(),
		http.Header{"Authorization": {"Bearer " + l.config.BearerToken}, "Origin": {l.config.Host}})
	if answer != nil {
		_ = answer.Body.Close()
	}
	if errors.Is(err, websocket.ErrBadHandshake) {
		err = &apierrors.StatusError{ErrStatus: metav1.Status{Code: int32(answer.StatusCode), Message: answer.Status}}
	}
	if err != nil {
		return nil, err
	}
	return watch.NewStreamWatcher(socketDecoder{conn}, apierrors.NewClientErrorReporter(http.StatusInternalServerError, "GET", "")), nil
}

type socketDecoder struct{ conn *websocket.Conn }

func (d socketDecoder) Decode() (watch.EventType, runtime.Object, error) {
	var event struct {
		Type   watch.EventType
		Object *unstructured.Unstructured
	}
	err := d.conn.ReadJSON(&event)
	return event.Type, event.Object, err
}

func (d socketDecoder) Close() { _ = d.conn.Close() }
