package cluster

import (
	"context"
	"io"
	"net"
	"net/http"
	"regexp"
	"strconv"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/kubechurn/kubechurn/internal/harness/fatal"
	"github.com/kubechurn/kubechurn/internal/harness/plane/relay"
)

// ServiceDialer connects to whatever stands behind a port of a Service.
type ServiceDialer func(ctx context.Context, service types.NamespacedName, port int) (net.Conn, error)

// gateway is the API server's HTTPS proxy, through which it calls webhooks. No manifest needs rewriting, certificates
// for a Service's name are good, and nothing is ever sent to a ClusterIP.
type gateway struct {
	url    string
	routes atomic.Pointer[routes]
}

// routes are what the gateway needs while a subject runs.
type routes struct {
	services corev1client.ServiceInterface
	dial     ServiceDialer
}

func (c *Cluster) startGateway() error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	c.gateway.url = "http://" + listener.Addr().String()
	ctx, cancel := context.WithCancel(context.Background())
	server := &http.Server{Handler: fatal.OnPanic(&c.gateway), BaseContext: func(net.Listener) context.Context { return ctx }}
	served := make(chan error)
	go func() { served <- server.Serve(listener) }()
	c.onStop(func() {
		cancel()
		_, _ = server.Close(), <-served
	})
	return nil
}

// RouteServices routes the API server's calls to Services through dial, until stop is called.
func (c *Cluster) RouteServices(dial ServiceDialer) (stop func()) {
	c.gateway.routes.Store(&routes{services: c.Typed.CoreV1().Services(metav1.NamespaceAll), dial: dial})
	return func() { c.gateway.routes.Store(nil) }
}

var serviceHost = regexp.MustCompile(`^([^.]+)\.([^.]+)\.svc(?:\.cluster\.local)?$`)

// ServiceAt returns the Service that a host name stands for.
func ServiceAt(host string) (_ types.NamespacedName, isService bool) {
	match := serviceHost.FindStringSubmatch(host)
	if match == nil {
		return types.NamespacedName{}, false
	}
	return types.NamespacedName{Name: match[1], Namespace: match[2]}, true
}

// serviceFor finds the Service that the API server means. Up to Kubernetes 1.36 it asks for one by name, and from 1.37
// by ClusterIP.
func (r *routes) serviceFor(ctx context.Context, host string) (_ types.NamespacedName, isService bool) {
	if net.ParseIP(host) == nil {
		return ServiceAt(host)
	}
	found, err := r.services.List(ctx, metav1.ListOptions{FieldSelector: "spec.clusterIP=" + host})
	if err != nil || len(found.Items) == 0 {
		return types.NamespacedName{}, false
	}
	return types.NamespacedName{Namespace: found.Items[0].Namespace, Name: found.Items[0].Name}, true
}

func (g *gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	routes := g.routes.Load()
	if r.Method != http.MethodConnect || routes == nil {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	service, isService := routes.serviceFor(r.Context(), r.URL.Hostname())
	if !isService {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	port, _ := strconv.Atoi(r.URL.Port())
	to, err := routes.dial(r.Context(), service, port)
	if err != nil {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	from, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		_ = to.Close()
		return
	}
	_, _ = io.WriteString(from, "HTTP/1.1 200 OK\r\n\r\n")
	relay.Join(r.Context(), from, to)
}
