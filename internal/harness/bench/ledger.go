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
	// throttled counts injected 429s on watches.
	throttled int
}

// ledger follows the proxy's events, so that a wait ends at the time of an event and not of a look.
type ledger struct {
	mu          sync.Mutex
	watches     map[int64]*watchEntry
	byNamespace map[string]traffic
	waiter      *waiter
}

type watchEntry struct {
	namespace   string
	established bool
}

type waiter struct {
	namespace string
	holds     func(traffic) bool
	at        chan time.Duration
}

func newLedger() *ledger {
	return &ledger{watches: map[int64]*watchEntry{}, byNamespace: map[string]traffic{}}
}

func (l *ledger) record(e history.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case e.Request != nil && e.Request.IsWatch():
		w := &watchEntry{namespace: e.Request.Namespace}
		l.watches[e.Request.ID] = w
		l.add(w, e.At, traffic{open: 1})
	case e.Response != nil && l.watches[e.Response.Request] != nil:
		w := l.watches[e.Response.Request]
		if w.established = e.Response.Status == http.StatusOK && !e.Response.Injected; w.established {
			l.add(w, e.At, traffic{established: 1})
		} else if e.Response.Status == http.StatusTooManyRequests && e.Response.Injected {
			l.add(w, e.At, traffic{throttled: 1})
		}
	case e.Closed != nil && l.watches[e.Closed.Request] != nil:
		w, change := l.watches[e.Closed.Request], traffic{open: -1}
		delete(l.watches, e.Closed.Request)
		if w.established {
			change.established = -1
		}
		l.add(w, e.At, change)
	}
}

func (l *ledger) add(w *watchEntry, at time.Duration, change traffic) {
	t := l.byNamespace[w.namespace]
	t = traffic{t.open + change.open, t.established + change.established, t.throttled + change.throttled}
	l.byNamespace[w.namespace] = t
	if l.waiter != nil && l.waiter.namespace == w.namespace && l.waiter.holds(t) {
		l.waiter.at <- at
		l.waiter = nil
	}
}

func (l *ledger) on(namespace string) traffic {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.byNamespace[namespace]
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
