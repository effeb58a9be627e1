package check

import (
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// UnconfirmedGrowth returns the growth in a history that might level off with more cycles. That includes growth which
// is no violation until a longer run shows it too. It returns none if the steps were cut short.
func UnconfirmedGrowth(h *history.History) (growth []result.Violation) {
	if statusOf(h).halted {
		return nil
	}
	for _, c := range all() {
		growth = append(growth, c.apply(h).unconfirmed...)
	}
	return growth
}

// isShort reports whether the samples span too few cycles to rule out a pool that fills once.
func (ss series) isShort() bool { return ss.cycles() < history.LongRun-1 }

// reportGrowth reports a count that grew with cycles. If it may still level off, it also asks for a longer run.
func (j *judgement) reportGrowth(s *model.State, mayLevelOff bool, v result.Violation, details ...string) {
	if j.report(s, v, details...); mayLevelOff {
		j.noteUnconfirmed(v)
	}
}

// needsLongerRun records growth that is no violation until a longer run shows it too.
func (j *judgement) needsLongerRun(instance string, identity result.Identity, what string) {
	j.noteUnconfirmed(result.Violation{Process: instance, Identity: identity, Message: what})
	j.markUndecided(what + ", which no longer run has confirmed")
}

func (j *judgement) noteUnconfirmed(v result.Violation) {
	v.Check, v.Process = j.check, history.ProcessOf(v.Process)
	v.Finding = result.FindingID(v.Check, v.Process, v.Identity)
	j.unconfirmed = append(j.unconfirmed, v)
}
