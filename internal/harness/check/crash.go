package check

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// Crash is violated when a process panics, or exits without an excuse. How it ends once it is told to stop is not judged.
const Crash = "crash"

func (list) Crash() Check {
	return Check{ID: Crash, lacks: "no process was started", judge: func(h *history.History, j *judgement) {
		// fatal holds the cause of each process's panic, of which its exit is part.
		fatal := map[string]string{}
		h.Replay(func(s *history.State, e history.Event) {
			p := e.Process
			if p == nil {
				return
			}
			v := result.Violation{Process: p.Name, Evidence: p.Excerpt}
			switch p.What {
			case history.Started:
				j.weighIf(true)
				delete(fatal, p.Name)
			case history.Panicked:
				if s.Process(p.Name).Terminated {
					return
				}
				v.Message = fmt.Sprintf("%s panicked: %s", p.Name, p.Detail)
				if isFatal(p.Detail) {
					fatal[p.Name] = cmp.Or(fatal[p.Name], causeOfPanic(s, p))
					j.add(s, fatal[p.Name], v)
				} else {
					j.add(s, causeOfPanic(s, p), v, p.Detail)
				}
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
				j.add(s, cmp.Or(fatal[p.Name], p.Detail), v)
			}
		})
	}}
}

func isFatal(headline string) bool {
	return strings.HasPrefix(headline, "panic: ") || strings.HasPrefix(headline, "fatal error: ")
}

var (
	goFrame = regexp.MustCompile(`^(\S+\.\S+)\(.*\)$`)
	// panicMachinery matches the frames that raise, log and raise again any panic.
	panicMachinery = regexp.MustCompile(`^(runtime[./]|internal/|k8s\.io/apimachinery/pkg/util/runtime\.)`)
)

// causeOfPanic is the function that panicked or, without a Go stack, the start of the headline, whose end may be cut.
func causeOfPanic(s *history.State, p *history.ProcessNews) string {
	const wordsCompared = 12
	var lines []string
	for _, line := range p.Excerpt {
		// What is above the call of panic only recovered it.
		if lines = append(lines, strings.TrimSpace(line)); strings.HasPrefix(strings.TrimSpace(line), "panic(") {
			lines = nil
		}
	}
	for _, line := range lines {
		if frame := goFrame.FindStringSubmatch(line); frame != nil && !panicMachinery.MatchString(line) {
			return frame[1]
		}
	}
	words := slices.DeleteFunc(steadyWords(s, p.Detail), func(w string) bool { return strings.ContainsAny(w, "0123456789") })
	return strings.Join(words[:min(len(words), wordsCompared)], " ")
}
