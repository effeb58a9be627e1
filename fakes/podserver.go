package fakes

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubechurn/kubechurn/internal/harness/fatal"
)

const maxBodyBytes = 4 << 20

// podServer plays a Pod's container: a function runtime and a builder in one.
type podServer struct {
	port     int32
	close    func()
	identity string
	function atomic.Pointer[string]
}

func startPodServer(run *runner, pod *corev1.Pod) (*podServer, error) {
	listener, err := net.Listen("tcp", loopback+":0")
	if err != nil {
		return nil, err
	}
	s := &podServer{
		port:     int32(listener.Addr().(*net.TCPAddr).Port),
		identity: fmt.Sprintf("namespace=%s pod=%s image=%s", pod.Namespace, pod.Name, pod.Spec.Containers[0].Image),
	}
	s.function.Store(new(""))
	server := &http.Server{Handler: fatal.OnPanic(s), ErrorLog: log.New(io.Discard, "", 0)}
	detach := context.AfterFunc(run.ctx, func() { _ = server.Close() })
	s.close = func() {
		detach()
		_ = server.Close()
	}
	run.tasks.Go(func() { _ = server.Serve(listener) })
	return s, nil
}

func (s *podServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var order struct{ Function, Source string }
	switch r.Method + " " + r.URL.Path {
	case "POST /specialize":
		if readJSON(w, r, &order) {
			s.function.Store(&order.Function)
		}
	case "POST /build":
		if readJSON(w, r, &order) {
			build(w, order.Source)
		}
	default:
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		fmt.Fprintf(w, "%s function=%s", s.identity, *s.function.Load())
	}
}

func build(w http.ResponseWriter, source string) {
	switch {
	case source == "":
		http.Error(w, "build failed: the source is empty", http.StatusUnprocessableEntity)
	case strings.Contains(source, "error"):
		http.Error(w, `build failed: the source contains "error"`, http.StatusUnprocessableEntity)
	default:
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"artifact":"sha256:%x"}`, sha256.Sum256([]byte(source)))
	}
}

func readJSON(w http.ResponseWriter, r *http.Request, into any) bool {
	err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBodyBytes)).Decode(into)
	if err != nil {
		http.Error(w, "the body is not the expected JSON: "+err.Error(), http.StatusBadRequest)
	}
	return err == nil
}
