package check

import (
	"fmt"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// StaleOutput is violated when a namespace that is no tenant is served, or a result outlives what it was for.
const StaleOutput = "stale-output"

func (registry) StaleOutput() Check {
	const whyNotChecked = "no goneAfter result was due to vanish, and no work with a result of its own was ignored by a subject that could hear"
	return Check{ID: StaleOutput, whyNotChecked: whyNotChecked, judge: func(h *history.History, j *judgement) {
		j.markCheckedIf(hasIgnoredOffer(h))
		eachObligation(h, func(s *model.State, o model.Obligation, past *triggerLog) {
			if j.markCheckedIf(o.Must == model.Vanish && o.IsEvidence); o.Status == model.Breached {
				j.reportBreach(s, o, diagnoseStale(s, o, past))
			}
		}, model.Vanish, model.StayAbsent)
	}}
}

func diagnoseStale(s *model.State, o model.Obligation, past *triggerLog) (v result.Violation) {
	var broken string
	switch t, _ := s.Tenant(o.Namespace); {
	case o.Must == model.Vanish && o.ForLeave:
		broken, v.Message = "kept after a leave", fmt.Sprintf("results for %s remain %s after it left", o.Namespace, rounded(o.Waited))
	case o.Must == model.Vanish:
		broken, v.Message = "kept after a delete", fmt.Sprintf("results in %s remain %s after their input was deleted", o.Namespace, rounded(o.Waited))
	case t.Former:
		broken, v.Message = "served after a leave", fmt.Sprintf("%s is still served %s after it left", o.Namespace, rounded(s.Now-t.LeftAt))
		v.LikelyCause = "the removal was missed, or it does not stop the tenant's handlers."
	default:
		v.Identity.Trigger, v.Message = "never joined", fmt.Sprintf("%s is served although it never joined", o.Namespace)
		v.LikelyCause = "a code path does not ask whether the namespace is a tenant."
		return v
	}
	v.Identity.Trigger = triggerOf(broken, past.interruption())
	if givenUp := past.givenUp(s, o.Namespace, o.Resource); givenUp.isWrite && o.Must == model.Vanish {
		v.Identity = result.Identity{Resource: givenUp.resources, Trigger: triggerOf(broken, givenUp.trigger)}
		v.LikelyCause = "a write of the clean-up that failed is given up, or is retried too late."
	}
	return v
}
