package bench

import (
	"net/http"
	"sync"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

// traffic is what the proxy has seen for one namespace.
type traffic struct {
	// open counts the watches that have arrived and not ended. established counts those of them that the API server has
	// accepted.
	open, established int
	// throttled counts injected 429s.
	throttled int
}

// watchCounter counts each namespace's traffic from the proxy's events. A wait on it ends at the exact time of an
// event, which polling could not give.
type watchCounter struct {
	mu          sync.Mutex
	requests    map[int64]*request
	byNamespace map[string]traffic
	waiter      *waiter
}

type request struct {
	*history.Request
	established bool
}

type waiter struct {
	namespace string
	holds     func(traffic) bool
	at        chan time.Duration
}

func newWatchCounter() *watchCounter {
	return &watchCounter{requests: map[int64]*request{}, byNamespace: map[string]traffic{}}
}

func (c *watchCounter) record(e history.Event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case e.Request != nil:
		r := &request{Request: e.Request}
		if c.requests[e.Request.ID] = r; r.IsWatch() {
			c.add(r, e.At, traffic{open: 1})
		}
	case e.Response != nil && c.requests[e.Response.Request] != nil:
		c.answer(e.Response, e.At)
	case e.Closed != nil && c.requests[e.Closed.Request] != nil:
		r, change := c.requests[e.Closed.Request], traffic{open: -1}
		delete(c.requests, e.Closed.Request)
		if r.established {
			change.established = -1
		}
		c.add(r, e.At, change)
	}
}

func (c *watchCounter) answer(response *history.Response, at time.Duration) {
	r := c.requests[response.Request]
	if !r.IsWatch() {
		delete(c.requests, response.Request)
	}
	switch {
	case response.Injected && response.Status == http.StatusTooManyRequests:
		c.add(r, at, traffic{throttled: 1})
	case !response.Injected && response.Status == http.StatusOK && r.IsWatch():
		r.established = true
		c.add(r, at, traffic{established: 1})
	}
}

func (c *watchCounter) add(r *request, at time.Duration, change traffic) {
	t := c.byNamespace[r.Namespace]
	t = traffic{t.open + change.open, t.established + change.established, t.throttled + change.throttled}
	c.byNamespace[r.Namespace] = t
	if c.waiter != nil && c.waiter.namespace == r.Namespace && c.waiter.holds(t) {
		c.waiter.at <- at
		c.waiter = nil
	}
}

func (c *watchCounter) on(namespace string) traffic {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.byNamespace[namespace]
}

func (c *watchCounter) watchesOn(namespace string) (watches []*history.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, r := range c.requests {
		if r.established && r.Namespace == namespace {
			watches = append(watches, r.Request)
		}
	}
	return watches
}

// when delivers the time of the event that makes the condition hold, or 0 if it holds already.
// It replaces any earlier wait.
func (c *watchCounter) when(namespace string, holds func(traffic) bool) <-chan time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	at := make(chan time.Duration, 1)
	if c.waiter = nil; holds(c.byNamespace[namespace]) {
		at <- 0
	} else {
		c.waiter = &waiter{namespace, holds, at}
	}
	return at
}
