package check

import (
	"fmt"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

// BystanderBlocked is violated when one tenant's trouble holds up another.
const BystanderBlocked = "bystander-blocked"

func (list) BystanderBlocked() Check {
	const lacks = "no member's work was waited for while a fault lasted on another tenant alone"
	return Check{ID: BystanderBlocked, lacks: lacks, judge: func(h *history.History, j *judgement) {
		eachOutcome(h, func(s *history.State, o *history.Outcome) {
			fault, isBystander := faultOnAnother(s, o.Namespace)
			if j.weighIf(isBystander); !isBystander || o.Met {
				return
			}
			v := unserved(o)
			v.Message += fmt.Sprintf(" while fault %s (%s) lasted on %s", fault.Name, fault.Effect, fault.Namespace)
			v.LikelyCause = "tenants are set up in turn, or share a lock, a worker or a wait for cache sync."
			j.addUnmet(s, o, o.Probe, v)
		}, history.WorkDone)
	}}
}

// faultOnAnother returns a fault that has hit another tenant, if every active one aims at others.
func faultOnAnother(s *history.State, namespace string) (fault history.FaultState, found bool) {
	own, others := s.ActiveFaults(namespace)
	if at := slices.IndexFunc(others, func(f history.FaultState) bool { return f.Hits > 0 }); at >= 0 && len(own) == 0 {
		return others[at], true
	}
	return history.FaultState{}, false
}
