package route

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubechurn/kubechurn/internal/fakes"
	"github.com/kubechurn/kubechurn/internal/harness/fatal"
)

// fakePods is one HTTP server for all fake Pods. It is its own listener, whose connections are pipes.
type fakePods struct {
	arriving chan net.Conn
	closed   chan struct{}
	close    func()
}

// podConn is the server's end of a connection to that Pod.
type podConn struct {
	net.Conn
	pod *corev1.Pod
}

type podKey struct{}

func serveFakePods(handler http.Handler) *fakePods {
	f := &fakePods{arriving: make(chan net.Conn), closed: make(chan struct{})}
	server := &http.Server{
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return context.WithValue(ctx, podKey{}, conn.(podConn).pod)
		},
		Handler: fatal.OnPanic(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			fakes.WithPodHeaders(r.Context().Value(podKey{}).(*corev1.Pod), handler).ServeHTTP(w, r)
		})),
		ErrorLog: log.New(io.Discard, "", 0),
	}
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(f) })
	f.close = func() {
		_ = server.Close()
		serving.Wait()
	}
	return f
}

func (f *fakePods) dial(pod *corev1.Pod) (net.Conn, error) {
	near, far := net.Pipe()
	select {
	case f.arriving <- podConn{far, pod}:
		return near, nil
	case <-f.closed:
		return nil, net.ErrClosed
	}
}

func (f *fakePods) Accept() (net.Conn, error) {
	select {
	case conn := <-f.arriving:
		return conn, nil
	case <-f.closed:
		return nil, net.ErrClosed
	}
}

// Close is called once, by the server.
func (f *fakePods) Close() error {
	close(f.closed)
	return nil
}

func (f *fakePods) Addr() net.Addr { return &net.TCPAddr{} }
