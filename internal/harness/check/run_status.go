package check

import (
	"cmp"
	"fmt"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
)

// runStatus says whether a run went as its scenario meant it to, whatever the checks find. Each reason is the first of its kind.
type runStatus struct {
	halted bool
	// whyInconclusive is why the run is short of evidence, and unproven why its silences mean nothing.
	whyInconclusive, whyNotKnownAlive string
	// whySkipped is why the scenario cannot test this subject.
	whySkipped string
	// inapplicable means that the subject does not do what the scenario is about.
	inapplicable bool
	notes        []string

	generic bool
	// unfired names the faults of which some arming hit nothing.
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
	// A conflict needs an object that still exists.
	if arming.Hits == 0 || arming.Meddles && arming.Refusals == 0 {
		rs.unfired = append(rs.unfired, arming.Name)
	}
}

// explainUnfired leaves a generic scenario unfit, which counts only once the subject has been judged and found alive.
// Correct subjects differ in what they send a second time.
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
