package check

import (
	"fmt"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
)

// BystanderBlocked is violated when one tenant's trouble holds up another.
const BystanderBlocked = "bystander-blocked"

func (registry) BystanderBlocked() Check {
	const whyNotChecked = "no member's work was waited for while another tenant alone had a fault or was Terminating"
	return Check{ID: BystanderBlocked, whyNotChecked: whyNotChecked, judge: func(h *history.History, j *judgement) {
		eachObligation(h, func(s *model.State, o model.Obligation, past *triggerLog) {
			problem, trigger, isBystander := problemOfAnother(s, o.Namespace)
			isBystander = isBystander && !o.ForWitness
			if j.markCheckedIf(isBystander); !isBystander || o.Status != model.Breached {
				return
			}
			v := unserved(o)
			v.Message += " while " + problem
			v.Identity.Trigger = triggerOf(trigger, past.interruption())
			j.reportBreach(s, o, v)
		}, model.Appear)
	}}
}

// problemOfAnother describes a fault that has hit another tenant, or its deletion, if no active fault can reach this one.
func problemOfAnother(s *model.State, namespace string) (problem, trigger string, found bool) {
	own, others := s.ActiveFaults(namespace)
	switch at := slices.IndexFunc(others, func(f model.FaultState) bool { return f.Hits > 0 }); {
	case len(own) > 0:
	case at >= 0:
		problem = fmt.Sprintf("fault %s (%s) lasted on %s", others[at].Name, others[at].Effect, others[at].Namespace)
		trigger = faultFamilies(others[at : at+1])
	case s.Terminating() != "":
		problem, trigger = s.Terminating()+" was Terminating", "terminating namespace"
	}
	return problem, trigger, problem != ""
}
