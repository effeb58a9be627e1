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
		eachOutcome(h, func(s *history.State, o *history.Outcome) {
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
					Message:     fmt.Sprintf("%s was not ready %s after its restart", o.Process, brief(o.Waited)),
					LikelyCause: "start-up depends on state that the killed process left behind.", EndedScenario: true,
				})
			case !isBystander:
				j.addUnmet(s, o, o.Probe, blameUnserved(s, o))
			}
		}, history.WorkDone, history.ReadyAgain, history.Deposed)
	}}
}

const cachesToken = "it goes on sending a token that has expired, and does not read the file again."

func unserved(o *history.Outcome) result.Violation {
	return result.Violation{Message: fmt.Sprintf("%s was not served within %s", o.Namespace, brief(o.Waited)), EndedScenario: true}
}

func blameUnserved(s *history.State, o *history.Outcome) result.Violation {
	v := unserved(o)
	own, _ := s.ActiveFaults(o.Namespace)
	t, _ := s.Tenant(o.Namespace)
	switch {
	case len(own) > 0:
		v.Message += fmt.Sprintf(", with fault %s (%s) still active", own[0].Name, own[0].Effect)
		v.LikelyCause = "the work waits on a request that the fault affects, or gives up on it too early."
	case s.AnyHoldsExpiredToken():
		v.Message += " after its token was rotated"
		v.LikelyCause = cachesToken
	case strings.HasSuffix(o.Want, history.AfterDamage):
		v.LikelyCause = "results are not watched, or their events do not lead back to the input."
	case strings.HasSuffix(o.Want, history.AfterUpdate):
		v.LikelyCause = "the change is filtered out, dropped after failures, or not looked for in a list."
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
