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
	promise: "A deleted namespace goes away, and so do a deleted input and an object that a leave deletes.",
	judged: []string{
		"It is a violation if a finalizer, a webhook or a policy holds the deletion past the release deadline. The " +
			"message names it.",
		"A dismantle step waits for each input that refers to another which is left, unless one that may still be there refers to it. It then waits for all. " +
			"An input refers to another if it holds its name or selects its labels.",
		"At the end, the inputs that were withdrawn from a member must be gone, if each is the only one of its work. Of several that are deleted " +
			"together, timing decides which the subject sees go first.",
		"In the cycles of a built-in scenario, a stuck namespace is reported once and then removed by force, so that it " +
			"hides no leak.",
	},
	excused: []string{
		"A deletion that is held while a fault which reaches the tenant is still active. The remaining steps are dropped, " +
			"and the deletion is judged after the heal. The scenario is then at best inconclusive, or skipped if it is built " +
			"in.",
		"A deletion that is held in a gap, during a stop or while a rival holds the Lease. It is finished and judged " +
			"afterwards.",
		"An input that is held while another may use it, or whose probe stale-output reports.",
	},
	checkedWhen: "A namespace was deleted, a leave deleted an object, or the harness waited for a deleted input.",
	findings:    "Finalizer, webhook or policy, and trigger.",
	cannotSee: []string{
		"Finalizers on objects that no probe or step causes.",
	},
	fix: "Remove your finalizers before you stop watching a tenant, and keep serving a Terminating one until then. In a " +
		"webhook, admit the deletion of what is in a Terminating namespace.",
	rules: []section{releaseDeadlineRule, triggerRule, pausesRule},
}

func (registry) DeletionStuck() Check {
	const whyNotChecked = "no namespace was deleted, and no other deletion was waited for"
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
		judgeInputDeletions(h, j)
	}}
}

func judgeInputDeletions(h *history.History, j *judgement) {
	isStale := map[string]bool{}
	eachObligation(h, func(_ *model.State, o model.Obligation, _ *triggerLog) {
		isStale[o.Probe] = isStale[o.Probe] || o.Status == model.Breached
	}, model.Vanish)
	eachOutcome(h, func(s *model.State, o *history.Outcome, _ *triggerLog) {
		if j.markCheckedIf(true); o.Met || isStale[o.Probe] {
			return
		}
		v := result.Violation{
			Probes: []string{o.Probe}, EndedScenario: !o.AtEnd, Identity: result.Identity{Probe: o.Probe, Trigger: "input"},
			Message:     fmt.Sprintf("an input of probe %s is not gone %s after the last of them was deleted", o.Probe, rounded(o.Waited)),
			LikelyCause: "its clean-up needs an input that has gone first, is not tried again, or is not started when its last user goes.",
		}
		if len(o.Beside) > 0 {
			v.Message = fmt.Sprintf("an input of probe %s is not gone %s after its deletion, while its %s stayed", o.Probe, rounded(o.Waited), strings.Join(o.Beside, " and "))
			v.Identity.Trigger, v.LikelyCause = "input outlived by another", "its finalizer waits for an object that it only refers to."
		}
		for _, holder := range narrowTo(append([]string{""}, o.HeldBy...), func(holder string) bool { return holder != "" }) {
			v.Identity.Object = withoutTenants(s, holder)
			j.reportUnmet(s, o, v)
		}
	}, history.InputDeletion)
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
