package check

import (
	"fmt"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// ResultLost is violated when a member's finished result goes while its input stays, even if it comes back.
const ResultLost = "result-lost"

func (registry) ResultLost() Check {
	return Check{ID: ResultLost, whyNotChecked: "no finished result of a member was looked at again", judge: func(h *history.History, j *judgement) {
		eachObligation(h, func(s *model.State, o model.Obligation, past *triggerLog) {
			switch j.markCheckedIf(o.IsEvidence); o.Status {
			case model.Excused:
				j.excuse(fmt.Sprintf("%s lost a finished result (%s). This is no violation, because %s", o.Namespace, evidenceOf(o), o.Excuse))
			case model.Breached:
				j.reportBreach(s, o, result.Violation{
					Identity:    result.Identity{Trigger: triggerOf(past.interruption(), faultsThatHit(s, o.Namespace))},
					Message:     fmt.Sprintf("%s lost a finished result while it was a member and the input existed", o.Namespace),
					LikelyCause: causeOfLoss(s, o),
				})
			}
		}, model.Stay)
	}}
}

func causeOfLoss(s *model.State, o model.Obligation) string {
	switch faults := s.Faults(); {
	case o.Process == "":
		return ""
	case slices.ContainsFunc(faults, func(f model.FaultState) bool { return f.Rewinds }):
		return "an old view leads to a delete by name: give deletes a UID precondition."
	case s.Hits() > 0:
		return "a list that failed, is partial or has not come yet is taken for the whole."
	}
	return "a clean-up goes by name alone, or runs at a start or a stop before the inputs are known."
}
