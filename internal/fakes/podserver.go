package fakes

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubechurn/kubechurn/internal/harness/fatal"
)

// These headers tell a [Options.PodHandler] which Pod was called. They replace any that the caller sent.
const (
	namespaceHeader = "Kubechurn-Namespace"
	podHeader       = "Kubechurn-Pod"
	imageHeader     = "Kubechurn-Image"
)

// DescribePod answers every request with "namespace=NS pod=NAME image=IMAGE".
func DescribePod(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	fmt.Fprintf(w, "namespace=%s pod=%s image=%s", r.Header.Get(namespaceHeader), r.Header.Get(podHeader), r.Header.Get(imageHeader))
}

// podServer is the HTTP server that stands in for one Pod's first container.
type podServer struct {
	port  int32
	close func()
}

func startPodServer(run *runner, pod *corev1.Pod, handler http.Handler) (*podServer, error) {
	listener, err := net.Listen("tcp", loopback+":0")
	if err != nil {
		return nil, err
	}
	server := &http.Server{Handler: fatal.OnPanic(WithPodHeaders(pod, handler)), ErrorLog: log.New(io.Discard, "", 0)}
	detach := context.AfterFunc(run.ctx, func() { _ = server.Close() })
	run.tasks.Go(func() { _ = server.Serve(listener) })
	return &podServer{
		port: int32(listener.Addr().(*net.TCPAddr).Port),
		close: func() {
			detach()
			_ = server.Close()
		},
	}, nil
}

// WithPodHeaders tells the handler that the requests are for that Pod.
func WithPodHeaders(pod *corev1.Pod, handler http.Handler) http.Handler {
	namespace, name, image := pod.Namespace, pod.Name, pod.Spec.Containers[0].Image
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r = r.Clone(r.Context())
		r.Header.Set(namespaceHeader, namespace)
		r.Header.Set(podHeader, name)
		r.Header.Set(imageHeader, image)
		handler.ServeHTTP(w, r)
	})
}
