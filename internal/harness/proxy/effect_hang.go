package proxy

import (
	"net/http"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

// requestTimeout is the API server's default.
const requestTimeout = time.Minute

// hang holds a request until the fault ends.
func hang() effect {
	return effect{onRequest: func(x *exchange, ended <-chan struct{}) bool { return x.hold(ended, nil) }}
}

// hold waits for either channel, and reports whether to forward the request. If the API server would have given up on
// it by then, the caller gets that server's answer instead.
func (x *exchange) hold(ended <-chan struct{}, due <-chan time.Time) (forward bool) {
	var timedOut <-chan time.Time
	if limit, isLimited := timeLimit(x.request, x.query.Get("timeout")); isLimited {
		timedOut = time.After(limit - time.Since(x.arrived))
	}
	select {
	case <-ended:
	case <-due:
	case <-x.context().Done():
	case <-timedOut:
		x.recordResponse(history.Response{Status: http.StatusGatewayTimeout, Injected: true})
		x.writeStatus(newStatus(http.StatusGatewayTimeout, "Timeout: a kubechurn fault held the request for as long as the API server allows"))
		return false
	}
	return true
}

// timeLimit returns how long the API server lets a request take. Long-running ones have no limit. A caller can ask for
// a shorter one, but not for a longer one.
func timeLimit(r *history.Request, asked string) (limit time.Duration, isLimited bool) {
	if r.IsWatch() || slices.Contains([]string{"attach", "exec", "log", "portforward", "proxy"}, r.Subresource) {
		return 0, false
	}
	if limit, err := time.ParseDuration(asked); err == nil && limit > 0 {
		return min(limit, requestTimeout), true
	}
	return requestTimeout, true
}
