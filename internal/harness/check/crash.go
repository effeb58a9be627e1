package check

import (
	"fmt"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/threshold"
)

// Crash is violated when a process panics, or exits without an excuse. How it ends once it is told to stop is not judged.
const Crash = "crash"

var crashHelp = help{
	promise: "A process does not panic, and does not exit without good reason.",
	judged: []string{
		"Any exit that the harness did not cause is a violation, even with status 0. Being killed for a failed liveness " +
			"or startup probe counts as an exit.",
		"So is a log line that starts with \"panic: \" or \"fatal error: \", is the headline of a Rust panic, or contains " +
			"\"Observed a panic\" or \"http: panic serving\". Recovered panics therefore count. All output is scanned, even where " +
			"the saved log is cut.",
		fmt.Sprintf("After an excused exit, the process is started again and a note says why. The pause before that doubles from %v "+
			"to %v. No exit is excused if the process panicked, died of a signal, is a helper or was sending an expired "+
			"token.", threshold.FirstRestartPause, threshold.LongestRestartPause),
		fmt.Sprintf("A process dies of only one thing at a time. So a scenario that ends in an unwaived crash is run a few more "+
			"times, for up to %v, to collect the crashes that race each other.", threshold.CrashRerunTime),
	},
	excused: []string{
		"However a process ends once it has been told to stop.",
		"An exit after it lost its Lease: since its last renewal, it saw another holder or a fault hit a request for the " +
			"Lease. Renewals that have stopped count too, once the pause is twice the longest before it and half the Lease's " +
			"duration. If a fault has cut a watch, a fifth of the duration is enough.",
		"Failing fast at start: a fault hit a request outside the scenario's namespaces before the process was both ready " +
			"and watching. It must still be starting, or have neither got that request through nor served anyone. No fault " +
			"aimed at one tenant may have hit it since.",
		"A restart to load its own certificate: it is a Pod that has served nobody yet, has written a Secret in its own " +
			"namespace, and exits with status 0.",
	},
	checkedWhen: "A process was started.",
	findings:    "Exception and top frame. Where the log names none, exit status and kind of fault.",
	cannotSee: []string{
		"A panic that is recovered silently, or another language's caught exception.",
	},
	fix:   "Handle DeletedFinalStateUnknown, and do not exit when one tenant's cache fails to sync.",
	rules: []section{pausesRule},
}

func (registry) Crash() Check {
	return Check{ID: Crash, help: crashHelp, whyNotChecked: "no process was started", judge: func(h *history.History, j *judgement) {
		// fatal holds the identity of each process's fatal panic. The exit that follows belongs to the same finding.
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
				// An exit before the first step happens at every start. The preflight notes it once for the whole run.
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

// diagnoseExit fills in the violation for an exit without a panic. If the log names no exception, the exit status and
// the faults that hit make the finding's identity.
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
