package explore

import (
	"strings"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// effect is a kind of fault, whatever its status code or length.
type effect string

const (
	fail effect = "fail"
	hold effect = "hold"
	lose effect = "lose"
	kill effect = "kill"

	end    effect = "end"
	reset  effect = "reset"
	expire effect = "expire"
	stall  effect = "stall"
	gap    effect = "gap"
)

// pair is the unit of coverage.
type pair struct {
	request
	effect effect
}

func (r request) sweptEffects() []effect {
	if r.writes() {
		return []effect{lose, kill, fail, hold}
	}
	return []effect{fail, hold, lose}
}

func watchEffects() []effect { return []effect{end, reset, expire, stall, gap} }

func (sight sighting) effects() []effect {
	if sight.Watched {
		return append(sight.sweptEffects(), watchEffects()...)
	}
	return sight.sweptEffects()
}

// effectNamed reads what scenario.Fault.Effect and the history call a fault.
func effectNamed(description string) effect {
	switch kind, detail, _ := strings.Cut(description, " "); kind {
	case "status":
		return fail
	case "hang", "delay":
		return hold
	case "loseResponse":
		return lose
	case "watch":
		return effect(detail)
	default:
		return effect(kind)
	}
}

// faultFor makes a fault that ends by itself, and soon: a correct client's back-off grows with a fault's length,
// and must still fit into the subject's timeouts.
func faultFor(sight sighting, e effect, tenant string, timeouts subject.Timeouts) *scenario.Fault {
	f := &scenario.Fault{Match: sight.match(tenant)}
	moment := min(time.Second, timeouts.Released/4, timeouts.Served/4)
	switch {
	case e == fail && sight.Verb != "list":
		f.Status, f.Times = 500, 2
	case e == fail && sight.Scope == inTenant && sight.Stage != atLeave:
		// An informer retries a list by itself, so only an outage reaches the code that gives up on a tenant.
		f.Status, f.For = 500, outageLength(timeouts)
	case e == fail:
		f.Status, f.For = 500, moment
	case e == hold:
		f.Hang, f.For = true, moment
	case e == lose:
		f.LoseResponse, f.Times = true, 1
	case e == kill:
		f.Kill, f.Times = true, 1
	case e == stall:
		f.Watch, f.For = scenario.WatchStall, moment/2
	default:
		f.Watch = scenario.WatchEffect(e)
	}
	return f
}

func outageLength(timeouts subject.Timeouts) time.Duration {
	return min(3*time.Second, timeouts.Served/4)
}
