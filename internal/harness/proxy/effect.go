package proxy

import (
	"errors"
	"fmt"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// effect says where a fault acts and what it does there. Matching, counting, lifetimes and the history are the
// injector's work.
type effect struct {
	// selects, if set, narrows the fault's match to the requests that the effect makes sense for.
	selects func(*history.Request) bool
	// onRequest runs before forwarding. It may block until the fault has ended or the caller has left.
	onRequest func(x *exchange, ended <-chan struct{}) (forward bool)
	// onAnswer runs in place of delivering the API server's answer, and must abort.
	onAnswer func(x *exchange, response history.Response)
	// silences keeps watches from hearing anything until the fault ends.
	silences bool
	// cut ends watches: when it hits them or, if it silences them, when the fault ends.
	cut *cut
}

// cut is a way of ending a watch between two events.
type cut struct {
	// expires makes the versions handed out so far too old to resume from.
	expires bool
	finish  func(*relay)
}

func effectOf(spec scenario.Fault) (effect, error) {
	var found []effect
	add := func(asked bool, e effect) {
		if asked {
			found = append(found, e)
		}
	}
	add(spec.Status != 0, status(spec))
	add(spec.Delay > 0, delay(spec.Delay))
	add(spec.Hang, hang())
	add(spec.LoseResponse, loseResponse())
	add(spec.Kill, kill())
	add(spec.Watch == scenario.WatchEnd, endWatch())
	add(spec.Watch == scenario.WatchReset, resetWatch())
	add(spec.Watch == scenario.WatchExpire, expireWatch())
	add(spec.Watch == scenario.WatchStall, stallWatch())
	add(spec.Watch == scenario.WatchBlackHole, blackHoleWatch())
	switch {
	case len(found) != 1:
		return effect{}, fmt.Errorf("it needs exactly one known effect, and has %d", len(found))
	case spec.Status != 0 && (spec.Status < 400 || spec.Status > 599):
		return effect{}, fmt.Errorf("status %d is not between 400 and 599", spec.Status)
	case spec.After < 0 || spec.Times < 0 || spec.For < 0 || spec.RetryAfter < 0:
		return effect{}, errors.New("after, times, for and retryAfter cannot be negative")
	}
	return found[0], nil
}
