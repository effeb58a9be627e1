package proxy

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// HTTP/1.1 cannot close a connection without racing the next request, so it must first have been quiet for a while:
// longer if it was never used, since somebody has just dialled it for a reason.
const (
	quietAfterUse  = 25 * time.Millisecond
	quietAfterDial = 250 * time.Millisecond
)

// fewMultiplexed is how many HTTP/2 connections a process may keep though they are idle. So few cannot pass for growth,
// whereas closing them would: Go keeps each closed one on its heap for a while.
const fewMultiplexed = 3

// goAwayPatience bounds the wait for an HTTP/2 connection that took a request as it was told to go.
const goAwayPatience = 2 * time.Second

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
		if !idle || c.isMultiplexed() && multiplexed[c.process] <= fewMultiplexed {
			continue
		}
		closing.Go(func() {
			time.Sleep(time.Until(since.Add(quiet)))
			if c.retire(since) {
				c.hangUp()
				closed.Add(1)
			}
		})
	}
	closing.Wait()
	return int(closed.Load())
}

// idleSince also tells how long the connection must stay idle before it may be closed.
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

// retire claims the connection for closing, unless it has stirred since the given time.
func (c *connection) retire(since time.Time) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.retired || !c.since.Equal(since) || !c.multiplexed && (c.heard || c.hasUnreadBytes()) {
		return false
	}
	c.retired = true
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
	case <-time.After(goAwayPatience):
	}
}
