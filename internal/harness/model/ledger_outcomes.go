package model

import "github.com/kubechurn/kubechurn/internal/harness/history"

// applyOutcome reads an outcome about work as an obligation that is already decided. Histories of earlier releases
// have such outcomes in place of sights. So does a namespace that is never admitted, for which no work can be given.
func (l *Ledger) applyOutcome(outcome *history.Outcome) {
	o := Obligation{
		Namespace: outcome.Namespace, Probe: outcome.Probe, Resource: outcome.Resource,
		Since: l.state.Now - outcome.Waited, Waited: outcome.Waited, Status: Breached, IsEvidence: true,
		Want: outcome.Want, Saw: outcome.Saw, Field: outcome.Field, Process: outcome.Process,
	}
	if outcome.Met {
		o.Status = Met
	}
	switch outcome.Of {
	case history.WorkDone, history.WitnessServed, history.Admitted:
		o.Must, o.ForWitness = Appear, outcome.Of == history.WitnessServed
	case history.ResultKept:
		o.Must = Stay
	case history.GoneAfterLeave, history.GoneAfterDelete:
		o.Must, o.ForLeave = Vanish, outcome.Of == history.GoneAfterLeave
	case history.WorkIgnored:
		o.Must, o.Offered = StayAbsent, true
	default:
		return
	}
	l.decided = append(l.decided, o)
	if outcome.Met && outcome.Fresh {
		l.state.workWasDone(o.Since)
	}
	if outcome.Held || !outcome.Fresh && (outcome.Of == history.WorkDone || o.Offered) {
		l.state.silenceEnded()
	}
}
