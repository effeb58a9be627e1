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

func (registry) DeletionStuck() Check {
	const whyNotChecked = "no namespace was deleted, and no leave deleted an object"
	return Check{ID: DeletionStuck, whyNotChecked: whyNotChecked, judge: func(h *history.History, j *judgement) {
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
		v.LikelyCause = "the controller lets go of a tenant before it has removed its finalizers there."
	}
	return v
}
