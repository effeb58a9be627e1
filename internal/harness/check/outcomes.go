package check

import (
	"fmt"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// unmetOutcomes reports what the harness waited for in vain: not-served, bystander-blocked, stale-output,
// deletion-stuck and expectation. Probes that failed in the same way share one violation.
func unmetOutcomes(h *history.History) []result.Violation {
	var found findings
	h.Replay(func(s *history.State, e history.Event) {
		if e.Outcome == nil || e.Outcome.Met {
			return
		}
		v := blame(s, e.Outcome)
		line := fmt.Sprintf("wanted %s, saw %s", e.Outcome.Want, e.Outcome.Saw)
		if e.Outcome.Probe != "" {
			line = fmt.Sprintf("probe %s: %s", e.Outcome.Probe, line)
		}
		if last := len(found.violations) - 1; last >= 0 && sameFailure(found.violations[last], v, s) {
			if evidence := &found.violations[last].Evidence; len(*evidence) < maxEvidence {
				*evidence = append(*evidence, line)
			}
			return
		}
		v.Evidence = append(v.Evidence, line)
		topic := string(e.Outcome.Of) + e.Outcome.Probe
		if e.Outcome.Of == history.ScenarioCondition {
			topic += e.Outcome.Want
		}
		found.add(s, topic, v)
	})
	return found.violations
}

func sameFailure(earlier, v result.Violation, s *history.State) bool {
	return earlier.Step == s.Step.Number && earlier.Check == v.Check && earlier.Message == v.Message
}

func blame(s *history.State, o *history.Outcome) result.Violation {
	v := result.Violation{Namespace: o.Namespace, Process: o.Process}
	waited := brief(o.Waited)
	switch o.Of {
	case history.WorkDone:
		return blameUnserved(s, o)
	case history.ReadyAgain:
		v.Check = result.NotServed
		v.Message = fmt.Sprintf("%s was not ready %s after its restart", o.Process, waited)
		v.LikelyCause = "start-up depends on state that the killed process left behind."
	case history.WorkIgnored:
		v.Check = result.StaleOutput
		v.Message = fmt.Sprintf("%s is served although it never joined", o.Namespace)
		v.LikelyCause = "a code path does not ask whether the namespace is a tenant."
		if t, _ := s.Tenant(o.Namespace); t.Former {
			v.Message = fmt.Sprintf("%s is still served %s after it left", o.Namespace, brief(s.Now-t.LeftAt))
			v.LikelyCause = "the removal was missed, or it does not stop the tenant's handlers."
		}
	case history.GoneAfterLeave:
		v.Check = result.StaleOutput
		v.Message = fmt.Sprintf("results for %s remain %s after it left", o.Namespace, waited)
		v.LikelyCause = "removal does not drop what was built for the tenant, or a namespace's name is taken for its identity."
	case history.GoneAfterDelete:
		v.Check = result.StaleOutput
		v.Message = fmt.Sprintf("results in %s remain %s after their input was deleted", o.Namespace, waited)
		v.LikelyCause = "deletions or tombstones are ignored, or the result has no owner reference."
	case history.Deletion:
		v.Check = result.DeletionStuck
		v.Message = fmt.Sprintf("%s is not gone %s after its deletion: %s", o.Namespace, waited, o.Saw)
		v.LikelyCause = "the controller stops watching a tenant before it has removed its finalizers there."
	default:
		v.Check = result.Expectation
		v.Message = fmt.Sprintf("expected %s, which did not hold after %s", o.Want, waited)
	}
	return v
}

func blameUnserved(s *history.State, o *history.Outcome) result.Violation {
	v := result.Violation{
		Check: result.NotServed, Namespace: o.Namespace,
		Message: fmt.Sprintf("%s was not served within %s", o.Namespace, brief(o.Waited)),
	}
	own, others := s.ActiveFaults(o.Namespace)
	others = slices.DeleteFunc(others, func(f history.FaultState) bool { return f.Hits == 0 })
	t, _ := s.Tenant(o.Namespace)
	switch {
	case len(own) > 0:
		v.Message += fmt.Sprintf(", with fault %s (%s) still active", own[0].Name, own[0].Effect)
		v.LikelyCause = "the work waits on a request that the fault affects, or gives up on it too early."
	case len(others) > 0:
		v.Check = result.BystanderBlocked
		v.Message += fmt.Sprintf(" while fault %s (%s) lasted on %s", others[0].Name, others[0].Effect, others[0].Namespace)
		v.LikelyCause = "tenants are set up in turn, or share a lock, a worker or a wait for cache sync."
	case t.Joins > 1 && s.Hits() > 0:
		v.Message += " of joining again after faults"
		v.LikelyCause = "state from the earlier membership remains, or a failed request or watch is never retried."
	case t.Joins > 1:
		v.Message += " of joining again"
		v.LikelyCause = "state from the earlier membership makes the tenant look registered already."
	case s.Hits() > 0:
		v.Message += " after faults"
		v.LikelyCause = "a failed request is never retried, or an ended watch is never resumed."
	}
	return v
}
