// Package relay forwards TCP connections.
package relay

import (
	"context"
	"io"
	"net"
	"sync"

	"github.com/kubechurn/kubechurn/internal/harness/plane/fdlimit"
)

// Join copies each connection into the other until both have ended or ctx has, and closes them.
func Join(ctx context.Context, a, b io.ReadWriteCloser) {
	closeBoth := func() { _, _ = a.Close(), b.Close() }
	defer closeBoth()
	defer context.AfterFunc(ctx, closeBoth)()
	pour := func(to, from io.ReadWriter) {
		_, err := io.Copy(to, from)
		if tcp, isTCP := to.(*net.TCPConn); err != nil || !isTCP || tcp.CloseWrite() != nil {
			closeBoth()
		}
	}
	var pouring sync.WaitGroup
	pouring.Go(func() { pour(a, b) })
	pour(b, a)
	pouring.Wait()
}

// Forward joins each of the listener's connections to one that it dials. stop closes them all, and the listener.
func Forward(listener net.Listener, dial func(context.Context) (net.Conn, error)) (stop func()) {
	return ForwardEach(listener, func(ctx context.Context, _ net.Conn) (net.Conn, error) { return dial(ctx) })
}

// ForwardEach is Forward for when the destination depends on the connection.
func ForwardEach(listener net.Listener, dial func(ctx context.Context, from net.Conn) (net.Conn, error)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		for {
			from, err := listener.Accept()
			if fdlimit.Note(err) != nil {
				return
			}
			running.Go(func() {
				if to, err := dial(ctx, from); err == nil {
					Join(ctx, from, to)
				}
				_ = from.Close()
			})
		}
	})
	return func() {
		cancel()
		_ = listener.Close()
		running.Wait()
	}
}
