package apiclient

import (
	"context"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync"
	"sync/atomic"

	"k8s.io/client-go/util/connrotation"
)

// maxDials bounds how many requests may be looking for a connection at once.
const maxDials = 2

// dialGate prevents dial storms. When every HTTP/2 connection is full or lost, net/http dials
// once for each waiting request and then discards all but one of the new connections.
// Behind the gate, the requests find the connection that the first of them made.
type dialGate struct {
	next  http.RoundTripper
	turns chan struct{}
}

func newDialGate(next http.RoundTripper) http.RoundTripper {
	return &dialGate{next: next, turns: make(chan struct{}, maxDials)}
}

func (g *dialGate) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx := req.Context()
	select {
	case g.turns <- struct{}{}:
	case <-ctx.Done():
		if req.Body != nil {
			req.Body.Close()
		}
		return nil, context.Cause(ctx)
	}
	release := sync.OnceFunc(func() { <-g.turns })
	defer release()
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { release() }}
	return g.next.RoundTrip(req.WithContext(httptrace.WithClientTrace(ctx, trace)))
}

// WrappedRoundTripper lets client-go see through the gate.
func (g *dialGate) WrappedRoundTripper() http.RoundTripper { return g.next }

// dialer can close all of its connections, including those whose dial outlived its request.
type dialer struct {
	tracked *connrotation.Dialer
	closed  atomic.Bool
}

func (d *dialer) dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := d.tracked.DialContext(ctx, network, address)
	if err == nil && d.closed.Load() {
		conn.Close()
		return nil, net.ErrClosed
	}
	return conn, err
}

func (d *dialer) close() {
	d.closed.Store(true)
	d.tracked.CloseAll()
}
