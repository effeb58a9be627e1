package check

import (
	"cmp"
	"fmt"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
)

// course says whether a run went as its scenario meant it to, whatever the checks find. Each reason is the first of its kind.
type course struct {
	halted bool
	// doubt is why the run is short of evidence, and unproven why its silences mean nothing.
	doubt, unproven string
	// misfit is why the scenario cannot test this subject.
	misfit string
	// inapplicable means that the subject does not do what the scenario is about.
	inapplicable bool
	notes        []string

	generic bool
	// unfired names the faults of which some arming hit nothing.
	unfired []string
}

func follow(h *history.History) *course {
	c := &course{generic: h.Generic}
	finished := false
	end := model.ReplayObligations(h, func(s *model.State, e history.Event) {
		finished = finished || e.Finished
		c.see(s, e)
	}, c.seeObligation)
	for _, fault := range end.Faults() {
		c.mustHaveFired(fault)
	}
	if len(c.unfired) > 0 {
		c.neverFired(end.Fault(c.unfired[0]))
	}
	switch {
	case !finished:
		c.halted, c.unproven = true, cmp.Or(c.unproven, "the run ended before all its evidence was gathered")
	case !end.IsKnownAlive():
		c.unproven = cmp.Or(c.unproven, "the subject was not seen to serve anyone at the end, so its silence proves nothing")
	}
	for _, e := range h.Events {
		if e.Note != "" {
			c.notes = append(c.notes, e.Note)
		}
	}
	return c
}

func (c *course) see(s *model.State, e history.Event) {
	switch {
	case e.Halt != nil:
		c.halt(e.Halt)
	case e.Fault != nil && e.Fault.Phase == history.Armed:
		if earlier := s.Fault(e.Fault.Name); earlier.Name != "" {
			c.mustHaveFired(earlier)
		}
	case e.Sample != nil && e.Sample.Frozen:
		c.unproven = cmp.Or(c.unproven, e.Sample.Process+" was stopped by a signal, so its silence proves nothing")
	}
}

func (c *course) seeObligation(_ *model.State, o model.Obligation) {
	if o.ForWitness && o.Status == model.Breached {
		c.halted, c.unproven = true, cmp.Or(c.unproven, fmt.Sprintf(
			"the subject does not serve a fresh tenant, so its silence proves nothing: probe %s wanted %s, saw %s", o.Probe, o.Want, o.Saw))
	}
}

func (c *course) halt(halt *history.Halt) {
	switch c.halted = true; {
	case halt.Cause == history.Unfired:
		c.unfired = append(c.unfired, halt.Detail)
	case halt.Cause == history.Unfit && c.generic:
		c.misfit, c.inapplicable = cmp.Or(c.misfit, halt.Detail), true
	case halt.Cause == history.Obstructed && c.generic:
		c.misfit = cmp.Or(c.misfit, halt.Detail)
	default:
		c.doubt = cmp.Or(c.doubt, halt.Detail)
	}
}

func (c *course) mustHaveFired(arming model.FaultState) {
	// A conflict needs an object that still exists.
	if arming.Hits == 0 || arming.Meddles && arming.Refusals == 0 {
		c.unfired = append(c.unfired, arming.Name)
	}
}

// neverFired leaves a generic scenario unfit, which counts only once the subject has been judged and found alive.
// Correct subjects differ in what they send a second time.
func (c *course) neverFired(fault model.FaultState) {
	switch {
	case c.generic && fault.EverHit:
		c.misfit = cmp.Or(c.misfit, fmt.Sprintf("the subject still serves, but sent the traffic at which fault %q aims only some of the times", fault.Name))
	case c.generic:
		c.inapplicable = c.inapplicable || c.misfit == ""
		c.misfit = cmp.Or(c.misfit, fmt.Sprintf("the subject did not send the traffic at which fault %q aims", fault.Name))
	case fault.EverHit:
		c.doubt = cmp.Or(c.doubt, fmt.Sprintf("fault %q must fire each time, and once never fired: no request matched it in time", fault.Name))
	default:
		c.doubt = cmp.Or(c.doubt, fmt.Sprintf("fault %q never fired: no request matched it while it was armed", fault.Name))
	}
}
