package cluster

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"sync/atomic"

	"github.com/kubechurn/kubechurn/internal/harness/fatal"
	"github.com/kubechurn/kubechurn/internal/harness/plane/relay"
)

// Services is the range of ClusterIPs.
var Services = netip.MustParsePrefix("10.0.0.0/16")

// Dialer connects to whatever stands behind a Service's name, a ClusterIP or a Pod's address. It sends nothing there.
type Dialer func(ctx context.Context, host string, port int) (net.Conn, error)

// gateway is the API server's HTTP proxy, through which it calls webhooks and Pods. No manifest needs rewriting,
// certificates for a Service's name are good, and no packet leaves the machine.
type gateway struct {
	url string
	// dialer is nil unless a subject runs.
	dialer atomic.Pointer[Dialer]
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

// Route leads the API server's calls to Services and Pods through dial, until stop is called.
func (c *Cluster) Route(dial Dialer) (stop func()) {
	c.gateway.dialer.Store(&dial)
	return func() { c.gateway.dialer.Store(nil) }
}

func (g *gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// A request in plain HTTP comes from the proxy subresource of a Pod or a Service, and does not say which it is for.
	dial := g.dialer.Load()
	if r.Method != http.MethodConnect || dial == nil {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	port, _ := strconv.Atoi(r.URL.Port())
	to, err := (*dial)(r.Context(), r.URL.Hostname(), port)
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
