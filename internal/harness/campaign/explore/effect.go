package explore

import (
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// effect is a family of faults, whatever its status code or length. The explorer knows it only by its traits.
type effect = scenario.Effect

// pair is the unit of coverage: a kind of request, and a family of faults.
type pair struct {
	request
	family string
}

// families returns one effect of each family that fits.
func families(fits func(effect) bool) (chosen []effect) {
	for _, e := range scenario.Effects() {
		if fits(e) && !slices.ContainsFunc(chosen, func(other effect) bool { return other.Family == e.Family }) {
			chosen = append(chosen, e)
		}
	}
	return chosen
}

// requestEffects returns the effects that can hit this kind of request. For a write, those that let it commit unknown
// to the subject come first. A read gets no kill, which would only be a restart.
func (req seenRequest) requestEffects() []effect {
	sample := &history.Request{Verb: req.Verb, Paged: req.Paged, Unconditional: req.Unconditional}
	fits := func(e effect) bool { return !e.OnWatches() && e.Fits(sample) }
	if !req.writes() {
		return families(func(e effect) bool { return fits(e) && !e.Kills })
	}
	return slices.Concat(
		families(func(e effect) bool { return fits(e) && e.MayCommit }),
		families(func(e effect) bool { return fits(e) && !e.MayCommit }))
}

// watchEffects returns the effects on watches that a correct client notices within maxUnnoticed.
func watchEffects(maxUnnoticed time.Duration) []effect {
	return families(func(e effect) bool { return e.OnWatches() && e.Unnoticed <= maxUnnoticed })
}

// familyNames lists every family of faults that could hit this kind of request, whether or not a plan has it.
func (req seenRequest) familyNames() (names []string) {
	effects := req.requestEffects()
	if req.Watched {
		effects = slices.Concat(effects, families(effect.OnWatches), []effect{gap()})
	}
	if req.MayBeOld {
		effects = append(effects, oldView())
	}
	for _, e := range effects {
		names = append(names, e.Family)
	}
	return names
}

func gap() effect { return effect{Traits: scenario.GapTraits()} }

func oldView() effect { return effect{Traits: scenario.OldViewTraits()} }

// faultFor makes a fault that ends by itself, and soon: a correct client's back-off grows with a fault's length,
// and must still fit into the subject's timeouts.
func faultFor(req seenRequest, e effect, tenant string, timeouts subject.Timeouts) *scenario.Fault {
	f := new(e.Example)
	f.Match = req.match(tenant)
	moment := min(time.Second, timeouts.Released/4, timeouts.Served/4)
	switch {
	case e.Cuts:
	case e.Silences:
		f.For = moment / 2
	case e.Holds:
		f.For = moment
	case e.MayCommit:
		f.Times = 1
	case e.AllowsProgress:
	case req.Verb != "list":
		f.Times = 2
	case req.Scope == inTenant && req.Stage != atLeave && req.Stage != atDelete:
		// An informer retries a list by itself, so only an outage reaches the code that gives up on a tenant.
		f.For = outageLength(timeouts)
	default:
		f.For = moment
	}
	return f
}

func outageLength(timeouts subject.Timeouts) time.Duration {
	return min(3*time.Second, timeouts.Served/4)
}
