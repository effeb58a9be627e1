package check

import (
	"fmt"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

// BystanderBlocked is violated when one tenant's trouble holds up another.
const BystanderBlocked = "bystander-blocked"

func (list) BystanderBlocked() Check {
	const lacks = "no member's work was waited for while another tenant alone had a fault or was Terminating"
	return Check{ID: BystanderBlocked, lacks: lacks, judge: func(h *history.History, j *judgement) {
		eachOutcome(h, func(s *history.State, o *history.Outcome, past *timeline) {
			trouble, trigger, isBystander := troubleOfAnother(s, o.Namespace)
			if j.weighIf(isBystander); !isBystander || o.Met {
				return
			}
			v := unserved(o)
			v.Message += " while " + trouble
			v.Identity.Trigger = triggerOf(trigger, past.interruption())
			j.reportUnmet(s, o, v)
		}, history.WorkDone)
	}}
}

// troubleOfAnother describes a fault that has hit another tenant, or its deletion, if no active fault can reach this one.
func troubleOfAnother(s *history.State, namespace string) (trouble, trigger string, found bool) {
	own, others := s.ActiveFaults(namespace)
	switch at := slices.IndexFunc(others, func(f history.FaultState) bool { return f.Hits > 0 }); {
	case len(own) > 0:
	case at >= 0:
		trouble = fmt.Sprintf("fault %s (%s) lasted on %s", others[at].Name, others[at].Effect, others[at].Namespace)
		trigger = faultFamilies(others[at : at+1])
	case s.Terminating() != "":
		trouble, trigger = s.Terminating()+" was Terminating", "terminating namespace"
	}
	return trouble, trigger, trouble != ""
}
