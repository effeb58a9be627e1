package check

import (
	"fmt"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// processFailures: a process neither exits, panics nor reports a race, and an in-process one leaves no goroutine.
// How a process ends once it is told to stop is not judged, but a race or a goroutine found then is real.
func processFailures(h *history.History) []result.Violation {
	var found findings
	var last *history.State
	h.Replay(func(s *history.State, e history.Event) {
		last = s
		if e.Process != nil {
			judgeProcess(&found, s, e.Process)
		}
	})
	for _, e := range h.Events {
		if p := e.Process; e.At > h.End && p != nil && (p.What == history.Raced || p.What == history.LeftBehind) {
			judgeProcess(&found, last, p)
		}
	}
	return found.violations
}

func judgeProcess(found *findings, s *history.State, p *history.ProcessNews) {
	v := result.Violation{Check: result.Crash, Process: p.Name, Evidence: p.Excerpt}
	// A fatal panic and the exit that follows are one crash. Each recovered panic is another, which needs its own waiver.
	topic := ""
	switch p.What {
	case history.Panicked:
		if !strings.HasPrefix(p.Detail, "panic: ") && !strings.HasPrefix(p.Detail, "fatal error: ") {
			topic = p.Detail
		}
		v.Message = fmt.Sprintf("%s panicked: %s", p.Name, p.Detail)
	case history.Exited:
		v.Message = fmt.Sprintf("%s exited by itself: %s", p.Name, p.Detail)
	case history.Raced:
		v.Check, v.Message = result.DataRace, p.Name+" reported a data race"
		v.LikelyCause = "per-tenant state is read by handlers while an add or a removal writes it."
	case history.LeftBehind:
		v.Check, v.Message = result.GoroutineLeak, p.Name+" "+p.Detail
		v.LikelyCause = "a goroutine does not end with the context that it was started for."
	default:
		return
	}
	found.add(s, topic, v)
}
