package proxy

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/fatal"
	"github.com/kubechurn/kubechurn/internal/harness/plane/fdlimit"
)

// acceptPause lets descriptors free up after a failed accept.
const acceptPause = 10 * time.Millisecond

// connection is a socket from the subject. Each has an http.Server of its own, because Shutdown is the only way to
// make net/http send GOAWAY on an idle HTTP/2 connection.
type connection struct {
	*net.TCPConn
	process string
	tls     *tls.Conn
	server  *http.Server
	gone    chan struct{}
	// blackHoled drops whatever is sent in either direction.
	blackHoled atomic.Bool

	mu          sync.Mutex
	multiplexed bool
	state       http.ConnState
	// since is when the state last changed, and zero during the handshake.
	since time.Time
	// receivedBytes is set if bytes have arrived since that change.
	receivedBytes bool
	isClosing     bool
}

func (p *Proxy) listen(process string) error {
	if p.listeners[process] != nil {
		return errors.New("it is named twice")
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return err
	}
	p.listeners[process] = listener
	p.Serve(process, listener)
	return nil
}

// Serve accepts the process's TCP connections from a further listener. The caller closes that, before Close.
func (p *Proxy) Serve(process string, listener net.Listener) {
	p.running.Go(func() { p.accept(listener.(*net.TCPListener), process) })
}

func (p *Proxy) accept(listener *net.TCPListener, process string) {
	config := &tls.Config{Certificates: []tls.Certificate{p.options.Upstream.certificate}, NextProtos: []string{"h2", "http/1.1"}}
	if p.options.HTTP1 {
		config.NextProtos = []string{"http/1.1"}
	}
	for p.ctx.Err() == nil {
		socket, err := listener.AcceptTCP()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if fdlimit.Note(err) != nil {
			select {
			case <-p.ctx.Done():
			case <-time.After(acceptPause):
			}
			continue
		}
		c := &connection{TCPConn: socket, process: process, gone: make(chan struct{})}
		c.tls = tls.Server(c, config)
		if !p.track(c) {
			_ = c.Close()
			return
		}
		go p.serve(c)
	}
}

// serve hands the connection to net/http, which reports its end through ConnState.
func (p *Proxy) serve(c *connection) {
	if err := c.tls.Handshake(); err != nil {
		_ = c.Close()
		p.untrack(c)
		return
	}
	c.server = &http.Server{
		Handler:     fatal.OnPanic(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { p.handle(c, w, r) })),
		HTTP2:       &http.HTTP2Config{MaxConcurrentStreams: p.options.MaxStreams},
		BaseContext: func(net.Listener) context.Context { return p.ctx },
		ErrorLog:    log.New(io.Discard, "", 0),
		ConnState: func(_ net.Conn, state http.ConnState) {
			c.setState(state)
			if state == http.StateClosed {
				p.untrack(c)
			}
		},
	}
	c.mu.Lock()
	c.multiplexed = c.tls.ConnectionState().NegotiatedProtocol == "h2"
	c.mu.Unlock()
	_ = c.server.Serve(&singleConnListener{conn: c.tls})
}

func (p *Proxy) track(c *connection) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ctx.Err() != nil {
		return false
	}
	p.running.Add(1)
	p.connections[c] = struct{}{}
	return true
}

func (p *Proxy) untrack(c *connection) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.connections, c)
	close(c.gone)
	p.running.Done()
}

func (p *Proxy) openConnections() []*connection {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Collect(maps.Keys(p.connections))
}

func (c *connection) setState(state http.ConnState) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.state, c.since, c.receivedBytes = state, time.Now(), false
}

func (c *connection) Write(b []byte) (int, error) {
	if c.blackHoled.Load() {
		return len(b), nil
	}
	return c.TCPConn.Write(b)
}

func (c *connection) Read(b []byte) (int, error) {
	n, err := c.TCPConn.Read(b)
	for c.blackHoled.Load() {
		if err != nil {
			return 0, err
		}
		_, err = c.TCPConn.Read(b)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.isClosing && !c.multiplexed {
		// The answer could not be delivered, so the request must not be forwarded.
		return 0, net.ErrClosed
	}
	c.receivedBytes = c.receivedBytes || n > 0
	return n, err
}

// singleConnListener is a listener that yields one connection.
type singleConnListener struct {
	conn  net.Conn
	taken bool
}

func (h *singleConnListener) Accept() (net.Conn, error) {
	if h.taken {
		return nil, net.ErrClosed
	}
	h.taken = true
	return h.conn, nil
}

func (h *singleConnListener) Close() error   { return nil }
func (h *singleConnListener) Addr() net.Addr { return h.conn.LocalAddr() }
