package proxy

import (
	"errors"
	"fmt"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// effect says where a fault acts and what it does there. The injector handles the rest: matching, counting, lifetimes,
// silencing and the history.
type effect struct {
	// selects, if set, narrows the fault's match to the requests that the effect makes sense for.
	selects func(*history.Request) bool
	// onRequest runs before forwarding. It may block until the fault has ended or the caller has left.
	onRequest func(x *exchange, ended <-chan struct{}) (forward bool)
	// onAnswer runs in place of delivering the API server's answer, and must abort.
	onAnswer func(x *exchange, response history.Response)
	// cut, if set, ends watches. It does so when the fault hits them or, for a fault that silences them, when the fault
	// ends.
	cut *cut
}

// cut is a way of ending a watch between two events.
type cut struct {
	// expires makes the versions handed out so far too old to resume from.
	expires bool
	finish  func(*relay)
}

func effectOf(spec scenario.Fault) (effect, error) {
	found, known := map[string]effect{
		"status":          status(spec),
		"delay":           delay(spec.Delay),
		"hang":            hang(),
		"loseResponse":    loseResponse(),
		"kill":            kill(),
		"conflict":        conflict(spec),
		"pageSize":        shortPages(spec),
		"watch end":       endWatch(),
		"watch reset":     resetWatch(),
		"watch expire":    expireWatch(),
		"watch blackhole": blackHoleWatch(),
		// The injector silences watches for any fault with that trait, and a stall does nothing else.
		"watch stall": {},
		// It is a silence that ends for each event by itself: see effect_lag.go.
		"lag": {},
	}[spec.Effect().Key]
	switch {
	case !known:
		return effect{}, errors.New("it needs exactly one known effect")
	case spec.Status != 0 && (spec.Status < 400 || spec.Status > 599):
		return effect{}, fmt.Errorf("status %d is not between 400 and 599", spec.Status)
	case spec.After < 0 || spec.Times < 0 || spec.For < 0 || spec.RetryAfter < 0 || spec.Delay < 0 || spec.Lag < 0 || spec.PageSize < 0:
		return effect{}, errors.New("after, times, for, delay, lag, pageSize and retryAfter cannot be negative")
	}
	return found, nil
}
