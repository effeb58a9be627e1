package check

import (
	"fmt"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
)

// BystanderBlocked is violated when one tenant's trouble holds up another.
const BystanderBlocked = "bystander-blocked"

func (list) BystanderBlocked() Check {
	const lacks = "no member's work was waited for while another tenant alone had a fault or was Terminating"
	return Check{ID: BystanderBlocked, lacks: lacks, judge: func(h *history.History, j *judgement) {
		eachObligation(h, func(s *model.State, o model.Obligation, past *timeline) {
			trouble, trigger, isBystander := troubleOfAnother(s, o.Namespace)
			isBystander = isBystander && !o.ForWitness
			if j.weighIf(isBystander); !isBystander || o.Status != model.Breached {
				return
			}
			v := unserved(o)
			v.Message += " while " + trouble
			v.Identity.Trigger = triggerOf(trigger, past.interruption())
			j.reportBreach(s, o, v)
		}, model.Appear)
	}}
}

// troubleOfAnother describes a fault that has hit another tenant, or its deletion, if no active fault can reach this one.
func troubleOfAnother(s *model.State, namespace string) (trouble, trigger string, found bool) {
	own, others := s.ActiveFaults(namespace)
	switch at := slices.IndexFunc(others, func(f model.FaultState) bool { return f.Hits > 0 }); {
	case len(own) > 0:
	case at >= 0:
		trouble = fmt.Sprintf("fault %s (%s) lasted on %s", others[at].Name, others[at].Effect, others[at].Namespace)
		trigger = faultFamilies(others[at : at+1])
	case s.Terminating() != "":
		trouble, trigger = s.Terminating()+" was Terminating", "terminating namespace"
	}
	return trouble, trigger, trouble != ""
}
