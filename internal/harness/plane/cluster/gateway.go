package cluster

import (
	"context"
	"io"
	"net"
	"net/http"
	"regexp"
	"strconv"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/types"

	"github.com/kubechurn/kubechurn/internal/harness/plane/relay"
)

// ServiceDialer connects to whatever stands behind a port of a Service.
type ServiceDialer func(ctx context.Context, service types.NamespacedName, port int) (net.Conn, error)

// gateway is the API server's HTTPS proxy, through which it calls webhooks. It asks for a Service by name, so no
// manifest needs rewriting, certificates for that name are good, and nothing is ever sent to a ClusterIP.
type gateway struct {
	url  string
	dial atomic.Pointer[ServiceDialer]
}

func (c *Cluster) startGateway() error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	c.gateway.url = "http://" + listener.Addr().String()
	ctx, cancel := context.WithCancel(context.Background())
	server := &http.Server{Handler: &c.gateway, BaseContext: func(net.Listener) context.Context { return ctx }}
	served := make(chan error)
	go func() { served <- server.Serve(listener) }()
	c.onStop(func() {
		cancel()
		_, _ = server.Close(), <-served
	})
	return nil
}

// RouteServices leads the API server's calls to Services to dial, until the function that it returns is called.
func (c *Cluster) RouteServices(dial ServiceDialer) (stop func()) {
	c.gateway.dial.Store(&dial)
	return func() { c.gateway.dial.Store(nil) }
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

func (g *gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	service, isService := ServiceAt(r.URL.Hostname())
	port, _ := strconv.Atoi(r.URL.Port())
	dial := g.dial.Load()
	if r.Method != http.MethodConnect || !isService || dial == nil {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	to, err := (*dial)(r.Context(), service, port)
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
