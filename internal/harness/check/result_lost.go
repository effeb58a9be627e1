package check

import (
	"fmt"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// ResultLost is violated when a member's finished result goes while its input stays, even if it comes back.
const ResultLost = "result-lost"

var resultLostHelp = help{
	promise: "A member's finished result stays while its input does, also through faults and restarts.",
	judged: []string{
		"The harness looks at a finished result again in served, done and kept steps, before it changes the work or the " +
			"membership, and at the end.",
		"An object is lost if it is gone, is being deleted or has another UID, so a delete that is undone later counts. A URL is lost when " +
			"it answers goneStatus.",
		"A loss that a correct subject might also cause is excused, and the report and kubechurn explain show it. After " +
			"an update or damage, the result must stay again from when it is next seen done.",
		"In the excuses, \"just before\" means by no more than timeouts.served, or within the release deadline counted from " +
			"that change. A change inside another tenant excuses only the loss of a shared object outside this one. The " +
			"result of a probe with poke counts as shared.",
		"Only a result that has been updated, has several inputs or is shared gets the excuse of timeouts.quiet. The " +
			"excuse of a quick return ends at the release deadline, counted from the return.",
	},
	excused:     excusesFor(model.Stay, "A lost result"),
	checkedWhen: "A member's finished result was looked at again, at a time when its loss would have had no excuse.",
	findings:    "Probe, resource, field and trigger.",
	cannotSee: []string{
		"An object that is edited and put right again, or a URL that goes and returns between two looks.",
	},
	fix: "Never take a failed list for an empty one, or SIGTERM for the end of every tenant. Delete with a UID " +
		"precondition, and only within the tenant's namespace.",
	rules: []section{triggerRule, releaseDeadlineRule, pausesRule},
}

func (registry) ResultLost() Check {
	const whyNotChecked = "no finished result of a member was looked at again at a time when its loss would have had no excuse"
	return Check{ID: ResultLost, help: resultLostHelp, whyNotChecked: whyNotChecked, judge: func(h *history.History, j *judgement) {
		eachObligation(h, func(s *model.State, o model.Obligation, past *triggerLog) {
			switch j.markCheckedIf(o.IsEvidence); o.Status {
			case model.Excused:
				j.excuse(fmt.Sprintf("%s lost a finished result (%s). This is no violation, because %s", o.Namespace, evidenceOf(o), o.Excuse))
			case model.Breached:
				j.reportBreach(s, o, result.Violation{
					Identity:    result.Identity{Trigger: triggerOf(past.interruption(), faultsThatHit(s, o.Namespace))},
					Message:     fmt.Sprintf("%s lost a finished result while it was a member and the input existed", o.Namespace),
					LikelyCause: causeOfLoss(o, past),
				})
			}
		}, model.Stay)
	}}
}

// causeOfLoss gives a cause only for a delete by the subject that came after something which explains it.
func causeOfLoss(o model.Obligation, past *triggerLog) string {
	switch {
	case o.Process == "":
	case past.sawSkewedView:
		return "a cached input that is out of date leads to a delete: before deleting data, read the input past the cache and check whose the object is."
	case past.sawOldView:
		return "an old view leads to a delete by name: give deletes a UID precondition."
	case past.installed == upgrade:
		return "the new release replaces what it could update, or does not recognise what the old one made."
	case past.hadStranger && !past.wasRestarted:
		return "it replaces a result to which another has added, where it should leave that alone."
	case past.hadReadHit:
		return "a list that failed, is partial or has not come yet is taken for the whole."
	case past.wasRestarted:
		return "a clean-up runs at a stop, or at a start before the inputs are known."
	}
	return ""
}
