package check

import (
	"fmt"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// Crash is violated when a process panics, or exits without an excuse. How it ends once it is told to stop is not judged.
const Crash = "crash"

func (registry) Crash() Check {
	return Check{ID: Crash, whyNotChecked: "no process was started", judge: func(h *history.History, j *judgement) {
		// fatal holds the identity of each process's fatal panic, of which its exit is part.
		fatal := map[string]result.Identity{}
		model.Replay(h, func(s *model.State, e history.Event) {
			p := e.Process
			if p == nil {
				return
			}
			v := result.Violation{Process: p.Name, Evidence: p.Excerpt, Identity: result.Identity{Exception: p.Exception, Frame: p.Frame}}
			switch {
			case p.What == history.Started:
				j.markCheckedIf(true)
				delete(fatal, p.Name)
			case p.What == history.Panicked && !s.Process(p.Name).Terminated:
				v.Message = fmt.Sprintf("%s panicked: %s", p.Name, p.Detail)
				if first, isDying := fatal[p.Name]; isDying {
					v.Identity = first
				} else if p.Fatal {
					fatal[p.Name] = v.Identity
				}
				j.report(s, v)
			case p.What == history.Exited && p.Excuse != "":
				// What happens at every first start is said once for the run, by the preflight.
				if s.Step.Number > 0 {
					j.note(p.Restart())
				}
			case p.What == history.Exited:
				v.Message, v.EndedScenario = fmt.Sprintf("%s exited by itself: %s", p.Name, p.Detail), true
				if first, isDying := fatal[p.Name]; isDying {
					v.Identity = first
				} else {
					diagnoseExit(s, p, &v)
				}
				j.report(s, v)
			}
		})
	}}
}

// diagnoseExit is for an exit without a panic. Where the log names no exception, the status and the faults tell exits apart.
func diagnoseExit(s *model.State, p *history.ProcessNews, v *result.Violation) {
	if p.FailedProbe != "" {
		v.Identity = result.Identity{Exception: p.FailedProbe + " probe", Trigger: faultsThatHit(s, "")}
		v.Message = fmt.Sprintf("%s was killed for failing its %s probe: %s", p.Name, p.FailedProbe, p.Detail)
		v.LikelyCause = "its health check fails where a correct controller keeps running."
		return
	}
	switch {
	case s.Process(p.Name).HoldsExpiredToken():
		v.Identity.Trigger, v.LikelyCause = expiredToken, expiredTokenCause
	case p.Exception == "":
		v.Identity.Trigger = faultsThatHit(s, "")
	}
	if p.Exception == "" {
		v.Identity.Exception = p.Detail
	} else {
		v.Message += fmt.Sprintf(", after %s in %s", p.Exception, p.Frame)
	}
}
