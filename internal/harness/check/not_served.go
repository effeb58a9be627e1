package check

import (
	"fmt"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// NotServed is violated when a member's work is not done.
const NotServed = "not-served"

func (list) NotServed() Check {
	return Check{ID: NotServed, lacks: "no member's work was waited for", judge: func(h *history.History, j *judgement) {
		seen := troubles{}
		h.Replay(func(s *history.State, e history.Event) {
			o := e.Outcome
			if seen.see(s, e); o == nil || o.Of != history.WorkDone && o.Of != history.ReadyAgain && o.Of != history.Deposed {
				return
			}
			switch _, isBystander := troubleOfAnother(s, o.Namespace); {
			case o.Of == history.Deposed && o.Met:
			case o.Of == history.Deposed:
				j.addUnmet(s, o, "lease", result.Violation{
					Message:     fmt.Sprintf("no replica took over from %s within %s", o.Process, brief(o.Waited)),
					LikelyCause: "a standby does not keep trying for the Lease.", EndedScenario: true,
				})
			case o.Met:
				j.weighIf(true)
			case o.Of == history.ReadyAgain:
				j.addUnmet(s, o, "ready", result.Violation{
					Message: fmt.Sprintf("%s was not ready %s after its restart", o.Process, brief(o.Waited)), EndedScenario: true,
				})
			case !isBystander:
				cause, v := blameUnserved(s, o, seen.about(s, o.Namespace, ""))
				j.addUnmet(s, o, cause, v)
			}
		})
	}}
}

const cachesToken = "it goes on sending a token that has expired, and does not read the file again."

func unserved(o *history.Outcome) result.Violation {
	return result.Violation{Message: fmt.Sprintf("%s was not served within %s", o.Namespace, brief(o.Waited)), EndedScenario: true}
}

// blameUnserved goes by what the subject did, and not by the scenario, so that one defect is one finding in all of them.
func blameUnserved(s *history.State, o *history.Outcome, troubles []*trouble) (cause string, v result.Violation) {
	v = unserved(o)
	v.Message += circumstances(s, o.Namespace)
	t, _ := s.Tenant(o.Namespace)
	isDropped := len(troubles) > 0 && troubles[0].isOpen && troubles[0].fault != ""
	switch {
	case s.Step.Number == 0:
		cause, v.Message = "probe "+o.Probe, fmt.Sprintf("probe %s was not served within %s, with one tenant and no fault", o.Probe, brief(o.Waited))
	case s.AnyHoldsExpiredToken():
		cause, v.LikelyCause = "token", cachesToken
	case isDropped && troubles[0].request.IsWork():
		cause, v.LikelyCause = "write", "a write that failed is given up, or is retried too late."
	case isDropped:
		cause, v.LikelyCause = "read", "a read that failed, or a watch that ended, is given up, or is retried too late."
	case strings.HasSuffix(o.Want, history.AfterDamage):
		cause, v.LikelyCause = "change", "results are not watched, or their events do not lead back to the input."
	case strings.HasSuffix(o.Want, history.AfterUpdate):
		cause, v.LikelyCause = "change", "the change is filtered out, or not looked for in a list."
	case t.Joins > 1:
		if cause = "rejoin"; len(troubles) == 0 {
			v.LikelyCause = "state from the earlier membership makes the tenant look registered already."
		}
	}
	return cause, v
}

func circumstances(s *history.State, namespace string) string {
	own, _ := s.ActiveFaults(namespace)
	switch t, _ := s.Tenant(namespace); {
	case len(own) > 0:
		return fmt.Sprintf(", with fault %s (%s) still active", own[0].Name, own[0].Effect)
	case s.AnyHoldsExpiredToken():
		return " after its token was rotated"
	case t.Joins > 1 && s.Hits() > 0:
		return " of joining again after faults"
	case t.Joins > 1:
		return " of joining again"
	case s.Hits() > 0:
		return " after faults"
	}
	return ""
}
