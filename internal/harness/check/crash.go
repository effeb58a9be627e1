package check

import (
	"fmt"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// Crash is violated when a process panics, or exits without an excuse. How it ends once it is told to stop is not judged.
const Crash = "crash"

func (list) Crash() Check {
	return Check{ID: Crash, lacks: "no process was started", judge: func(h *history.History, j *judgement) {
		h.Replay(func(s *history.State, e history.Event) {
			p := e.Process
			if p == nil {
				return
			}
			v := result.Violation{Process: p.Name, Evidence: p.Excerpt}
			switch p.What {
			case history.Started:
				j.weighIf(true)
			case history.Panicked:
				if s.Process(p.Name).Terminated {
					return
				}
				v.Message = fmt.Sprintf("%s panicked: %s", p.Name, p.Detail)
				j.add(s, topicOfPanic(p.Detail), v)
			case history.Exited:
				if p.Excuse != "" {
					// What happens at every first start is said once for the run, by the preflight.
					if s.Step.Number > 0 {
						j.note(p.Restart())
					}
					return
				}
				v.Message, v.EndedScenario = fmt.Sprintf("%s exited by itself: %s", p.Name, p.Detail), true
				if s.Process(p.Name).HoldsExpiredToken() {
					v.LikelyCause = cachesToken
				}
				j.add(s, "", v)
			}
		})
	}}
}

// topicOfPanic makes one crash of a fatal panic and the exit that follows. Each recovered panic is another, which needs
// its own waiver.
func topicOfPanic(headline string) string {
	if strings.HasPrefix(headline, "panic: ") || strings.HasPrefix(headline, "fatal error: ") {
		return ""
	}
	return headline
}
