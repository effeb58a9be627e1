package bench

import (
	"net/http"
	"sync"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

// traffic is the standing of one namespace at the proxy.
type traffic struct {
	// open counts watches from their arrival, and established those of them that the API server has accepted.
	open, established int
	// throttled counts injected 429s.
	throttled int
}

// ledger follows the proxy's events, so that a wait ends at the time of an event and not of a look.
type ledger struct {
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

func newLedger() *ledger {
	return &ledger{requests: map[int64]*request{}, byNamespace: map[string]traffic{}}
}

func (l *ledger) record(e history.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case e.Request != nil:
		r := &request{Request: e.Request}
		if l.requests[e.Request.ID] = r; r.IsWatch() {
			l.add(r, e.At, traffic{open: 1})
		}
	case e.Response != nil && l.requests[e.Response.Request] != nil:
		l.answer(e.Response, e.At)
	case e.Closed != nil && l.requests[e.Closed.Request] != nil:
		r, change := l.requests[e.Closed.Request], traffic{open: -1}
		delete(l.requests, e.Closed.Request)
		if r.established {
			change.established = -1
		}
		l.add(r, e.At, change)
	}
}

func (l *ledger) answer(response *history.Response, at time.Duration) {
	r := l.requests[response.Request]
	if !r.IsWatch() {
		delete(l.requests, response.Request)
	}
	switch {
	case response.Injected && response.Status == http.StatusTooManyRequests:
		l.add(r, at, traffic{throttled: 1})
	case !response.Injected && response.Status == http.StatusOK && r.IsWatch():
		r.established = true
		l.add(r, at, traffic{established: 1})
	}
}

func (l *ledger) add(r *request, at time.Duration, change traffic) {
	t := l.byNamespace[r.Namespace]
	t = traffic{t.open + change.open, t.established + change.established, t.throttled + change.throttled}
	l.byNamespace[r.Namespace] = t
	if l.waiter != nil && l.waiter.namespace == r.Namespace && l.waiter.holds(t) {
		l.waiter.at <- at
		l.waiter = nil
	}
}

func (l *ledger) on(namespace string) traffic {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.byNamespace[namespace]
}

func (l *ledger) watchesOn(namespace string) (watches []*history.Request) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, r := range l.requests {
		if r.established && r.Namespace == namespace {
			watches = append(watches, r.Request)
		}
	}
	return watches
}

// when delivers the time of the event that makes the condition hold, or 0 if it holds already.
// It replaces any earlier wait.
func (l *ledger) when(namespace string, holds func(traffic) bool) <-chan time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	at := make(chan time.Duration, 1)
	if l.waiter = nil; holds(l.byNamespace[namespace]) {
		at <- 0
	} else {
		l.waiter = &waiter{namespace, holds, at}
	}
	return at
}
