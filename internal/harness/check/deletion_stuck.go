package check

import (
	"fmt"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// DeletionStuck is violated when a finalizer or a webhook keeps a deleted namespace, or an object that a leave deletes.
const DeletionStuck = "deletion-stuck"

var deletionStuckHelp = help{
	promise: "A deleted namespace goes away, and so does an object that a leave deletes.",
	judged: []string{
		"It is a violation if a finalizer, a webhook or a policy holds the deletion past the release deadline. The " +
			"message names it.",
		"In the cycles of a built-in scenario, a stuck namespace is reported once and then removed by force, so that it " +
			"hides no leak.",
	},
	excused: []string{
		"A deletion that is held while a fault which reaches the tenant is still active. The remaining steps are dropped, " +
			"and the deletion is judged after the heal. The scenario is then at best inconclusive, or skipped if it is built " +
			"in.",
		"A deletion that is held in a gap, during a stop or while a rival holds the Lease. It is finished and judged " +
			"afterwards.",
	},
	checkedWhen: "A namespace was deleted, or a leave deleted an object.",
	findings:    "Finalizer, webhook or policy, and trigger.",
	cannotSee: []string{
		"Finalizers on objects that no probe or step causes.",
	},
	fix: "Remove your finalizers before you stop watching a tenant, and keep serving a Terminating one until then. In a " +
		"webhook, admit the deletion of what is in a Terminating namespace.",
	rules: []section{releaseDeadlineRule, triggerRule, pausesRule},
}

func (registry) DeletionStuck() Check {
	const whyNotChecked = "no namespace was deleted, and no leave deleted an object"
	return Check{ID: DeletionStuck, help: deletionStuckHelp, whyNotChecked: whyNotChecked, judge: func(h *history.History, j *judgement) {
		eachOutcome(h, func(s *model.State, o *history.Outcome, past *triggerLog) {
			if j.markCheckedIf(true); o.Met {
				return
			}
			// A history of an earlier release names no holder.
			for _, holder := range narrowTo(append([]string{""}, o.HeldBy...), func(holder string) bool { return holder != "" }) {
				j.reportUnmet(s, o, diagnoseStuck(s, o, holder, past))
			}
		}, history.Deletion)
	}}
}

func diagnoseStuck(s *model.State, o *history.Outcome, holder string, past *triggerLog) result.Violation {
	v := result.Violation{
		Message:  fmt.Sprintf("%s is not gone %s after its deletion: %s", o.Namespace, rounded(o.Waited), o.Saw),
		Identity: result.Identity{Object: withoutTenants(s, holder), Trigger: past.interruption()}, EndedScenario: !o.Forced,
	}
	switch t, _ := s.Tenant(o.Namespace); {
	case holder != "" && !strings.HasPrefix(holder, "finalizer "):
		if v.Identity.Trigger = ""; o.KeepsInputs {
			v.Identity.Trigger = "work cannot be withdrawn"
		}
		v.LikelyCause = "a webhook or a policy refuses the deletion of the namespace, or of what is in it, even once its work is withdrawn or it is Terminating."
	case t.Former:
		v.Identity.Trigger = "left before the deletion"
		v.LikelyCause = past.causeIfIdle(s, o.Namespace, s.Now-o.Waited, "the controller lets go of a tenant before it has removed its finalizers there.")
	}
	return v
}
