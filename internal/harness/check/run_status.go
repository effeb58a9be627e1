package check

import (
	"cmp"
	"fmt"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
)

// runStatus says whether a run went as its scenario intended, whatever the checks find. Of several reasons of one kind,
// it keeps the first.
type runStatus struct {
	// halted means that the steps did not run to their end.
	halted bool
	// whyInconclusive says what evidence is missing. whyNotKnownAlive says why the subject may have been frozen, in which
	// case its silence proves nothing.
	whyInconclusive, whyNotKnownAlive string
	// whySkipped says why the scenario cannot test this subject.
	whySkipped string
	// inapplicable means that the subject does not do what the scenario is about.
	inapplicable bool
	notes        []string

	// generic means that the scenario was written for any subject, as the built-in ones are.
	generic bool
	// unfired names the faults that hit nothing in at least one of the times that they were armed.
	unfired []string
}

func statusOf(h *history.History) *runStatus {
	rs := &runStatus{generic: h.Generic}
	finished := false
	end := model.ReplayObligations(h, func(s *model.State, e history.Event) {
		finished = finished || e.Finished
		rs.see(s, e)
	}, rs.seeObligation)
	for _, fault := range end.Faults() {
		rs.noteIfUnfired(fault)
	}
	if len(rs.unfired) > 0 {
		rs.explainUnfired(end.Fault(rs.unfired[0]))
	}
	switch {
	case !finished:
		rs.halted, rs.whyNotKnownAlive = true, cmp.Or(rs.whyNotKnownAlive, "the run ended before all its evidence was gathered")
	case !end.IsKnownAlive():
		rs.whyNotKnownAlive = cmp.Or(rs.whyNotKnownAlive, "the subject was not seen to serve anyone at the end, so its silence proves nothing")
	}
	for _, e := range h.Events {
		if e.Note != "" {
			rs.notes = append(rs.notes, e.Note)
		}
	}
	return rs
}

func (rs *runStatus) see(s *model.State, e history.Event) {
	switch {
	case e.Halt != nil:
		rs.halt(e.Halt)
	case e.Fault != nil && e.Fault.Phase == history.Armed:
		if earlier := s.Fault(e.Fault.Name); earlier.Name != "" {
			rs.noteIfUnfired(earlier)
		}
	case e.Sample != nil && e.Sample.Frozen:
		rs.whyNotKnownAlive = cmp.Or(rs.whyNotKnownAlive, e.Sample.Process+" was stopped by a signal, so its silence proves nothing")
	}
}

func (rs *runStatus) seeObligation(_ *model.State, o model.Obligation) {
	if o.ForWitness && o.Status == model.Breached {
		rs.halted, rs.whyNotKnownAlive = true, cmp.Or(rs.whyNotKnownAlive, fmt.Sprintf(
			"the subject does not serve a fresh tenant, so its silence proves nothing: probe %s wanted %s, saw %s", o.Probe, o.Want, o.Saw))
	}
}

func (rs *runStatus) halt(halt *history.Halt) {
	switch rs.halted = true; {
	case halt.Cause == history.Unfired:
		rs.unfired = append(rs.unfired, halt.Detail)
	case halt.Cause == history.Unfit && rs.generic:
		rs.whySkipped, rs.inapplicable = cmp.Or(rs.whySkipped, halt.Detail), true
	case halt.Cause == history.Obstructed && rs.generic:
		rs.whySkipped = cmp.Or(rs.whySkipped, halt.Detail)
	default:
		rs.whyInconclusive = cmp.Or(rs.whyInconclusive, halt.Detail)
	}
}

func (rs *runStatus) noteIfUnfired(arming model.FaultState) {
	// A conflict fault may hit a request and still not refuse it, if the object no longer exists.
	if arming.Hits == 0 || arming.Meddles && arming.Refusals == 0 {
		rs.unfired = append(rs.unfired, arming.Name)
	}
}

// explainUnfired gives the reason for a fault that did not fire. A generic scenario is then skipped, because correct
// subjects differ in what they send. In a user's own scenario the fault was meant to fire, so that is inconclusive.
func (rs *runStatus) explainUnfired(fault model.FaultState) {
	switch {
	case rs.generic && fault.EverHit:
		rs.whySkipped = cmp.Or(rs.whySkipped, fmt.Sprintf("the subject still serves, but sent the traffic at which fault %q aims only some of the times", fault.Name))
	case rs.generic:
		rs.inapplicable = rs.inapplicable || rs.whySkipped == ""
		rs.whySkipped = cmp.Or(rs.whySkipped, fmt.Sprintf("the subject did not send the traffic at which fault %q aims", fault.Name))
	case fault.EverHit:
		rs.whyInconclusive = cmp.Or(rs.whyInconclusive, fmt.Sprintf("fault %q must fire each time, and once never fired: no request matched it in time", fault.Name))
	default:
		rs.whyInconclusive = cmp.Or(rs.whyInconclusive, fmt.Sprintf("fault %q never fired: no request matched it while it was armed", fault.Name))
	}
}
