package check

import (
	"fmt"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// StaleOutput is violated when a namespace that is no tenant is served, or a result outlives what it was for.
const StaleOutput = "stale-output"

func (list) StaleOutput() Check {
	const lacks = "no goneAfter result was due to vanish, and no work with a result of its own was ignored by a subject that could hear"
	return Check{ID: StaleOutput, lacks: lacks, judge: func(h *history.History, j *judgement) {
		j.weighIf(heardSilence(h, history.WorkIgnored, func(o *history.Outcome) time.Duration { return o.Waited }))
		eachOutcome(h, func(s *history.State, o *history.Outcome) {
			if j.weighIf(o.Of != history.WorkIgnored); !o.Met {
				// One cause for all: a clean-up that is missed shows both after a leave and after a delete.
				j.addUnmet(s, o, "", blameStale(s, o))
			}
		}, history.WorkIgnored, history.GoneAfterLeave, history.GoneAfterDelete)
	}}
}

func blameStale(s *history.State, o *history.Outcome) (v result.Violation) {
	switch t, _ := s.Tenant(o.Namespace); {
	case o.Of == history.GoneAfterLeave:
		v.Message = fmt.Sprintf("results for %s remain %s after it left", o.Namespace, brief(o.Waited))
	case o.Of == history.GoneAfterDelete:
		v.Message = fmt.Sprintf("results in %s remain %s after their input was deleted", o.Namespace, brief(o.Waited))
	case t.Former:
		v.Message = fmt.Sprintf("%s is still served %s after it left", o.Namespace, brief(s.Now-t.LeftAt))
		v.LikelyCause = "the removal was missed, or it does not stop the tenant's handlers."
	default:
		v.Message = fmt.Sprintf("%s is served although it never joined", o.Namespace)
		v.LikelyCause = "a code path does not ask whether the namespace is a tenant."
	}
	return v
}
