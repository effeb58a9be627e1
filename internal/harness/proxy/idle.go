package proxy

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// Over HTTP/1.1, closing a connection races with the next request on it, so it must have been quiet for a while first.
// One that was never used must be quiet for longer, since its client has just dialled it in order to send something.
const (
	quietAfterUse  = 25 * time.Millisecond
	quietAfterDial = 250 * time.Millisecond
)

// maxIdleHTTP2 is how many idle HTTP/2 connections a process may keep. So few cannot be mistaken for growth. Closing
// them could be, since Go keeps each closed connection on its heap for a while.
const maxIdleHTTP2 = 3

// goAwayTimeout bounds the wait for an HTTP/2 connection that accepted a request just as it was sent GOAWAY.
const goAwayTimeout = 2 * time.Second

// CloseIdle closes the subject's connections that have no request in flight, and returns how many.
func (p *Proxy) CloseIdle() int {
	var closed atomic.Int64
	var closing sync.WaitGroup
	open, multiplexed := p.openConnections(), map[string]int{}
	for _, c := range open {
		if c.isMultiplexed() {
			multiplexed[c.process]++
		}
	}
	for _, c := range open {
		since, quiet, idle := c.idleSince()
		if !idle || c.isMultiplexed() && multiplexed[c.process] <= maxIdleHTTP2 {
			continue
		}
		closing.Go(func() {
			time.Sleep(time.Until(since.Add(quiet)))
			if c.markClosing(since) {
				c.hangUp()
				closed.Add(1)
			}
		})
	}
	closing.Wait()
	return int(closed.Load())
}

// idleSince reports whether the connection is idle and since when, and how long it must stay so before it may be
// closed.
func (c *connection) idleSince() (since time.Time, quiet time.Duration, idle bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.multiplexed:
		return c.since, 0, c.state == http.StateIdle
	case c.state == http.StateNew:
		return c.since, quietAfterDial, !c.since.IsZero()
	default:
		return c.since, quietAfterUse, c.state == http.StateIdle
	}
}

// markClosing claims the connection for closing. It returns false if the connection has been used since the given time.
func (c *connection) markClosing(since time.Time) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.isClosing || !c.since.Equal(since) || !c.multiplexed && (c.receivedBytes || c.hasUnreadBytes()) {
		return false
	}
	c.isClosing = true
	return true
}

func (c *connection) hasUnreadBytes() bool {
	socket, err := c.SyscallConn()
	if err != nil {
		return false
	}
	var n int
	_ = socket.Control(func(fd uintptr) {
		n, _, _ = syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK|syscall.MSG_DONTWAIT)
	})
	return n > 0
}

func (c *connection) isMultiplexed() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.multiplexed
}

func (c *connection) hangUp() {
	if c.isMultiplexed() {
		// GOAWAY tells the client which requests were not taken, and it sends those again elsewhere. Only net/http
		// knows when that and the last answer have gone out, so the closing is left to it, which takes a second.
		ctx, cancel := context.WithCancel(context.Background())
		cancel()
		_ = c.server.Shutdown(ctx)
	} else {
		_ = c.tls.Close()
	}
	select {
	case <-c.gone:
	case <-time.After(goAwayTimeout):
	}
}
