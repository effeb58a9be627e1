package gather

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/history/live"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/session"
	"github.com/kubechurn/kubechurn/internal/harness/session/goruntime"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
)

// dumps aborts each Go program without pprof, which makes it print its goroutines. It does so only after the preflight,
// or if the process has run through enough cycles to show a leak.
func dumps(s *session.Session, known programs) Collector {
	return func(m Moment) (readings []Reading) {
		if m.Occasion != BeforeStop {
			return nil
		}
		drained := time.Now().Add(m.Drain)
		for _, process := range s.Group.UnderTest() {
			cycles := live.Ask(s.Recorder, func(state *model.State) int { return state.Process(process.Name).Cycles })
			if process.InProcess != nil || process.Pprof != nil || !process.IsReady() || !m.IsBaseline && cycles < history.MinSamples-1 {
				continue
			}
			program, _ := known.of(process)
			if !program.IsGo {
				continue
			}
			readings = append(readings, Reading{"dump of " + process.Name, func(ctx context.Context, _ bool) ([]history.Event, error) {
				dump := &history.Dump{Process: process.Name, Cycles: cycles, Load: m.Load}
				if program.HasOtherGoPrograms {
					dump.Unread = notOffered(process.Name + " has no pprof, and runs several Go programs: make each a process")
					return []history.Event{{Dump: dump}}, nil
				}
				if err := poll.Sleep(ctx, time.Until(drained)); err != nil {
					return nil, err
				}
				s.Prober.HTTP.CloseIdle()
				s.Proxy.CloseIdle()
				output, err := process.Abort(program.PID)
				if dump.Goroutines = interned(s.Recorder, goruntime.AbortedGoroutines(output, program.Module)); dump.Goroutines == nil {
					dump.Unread = notOffered(fmt.Sprintf("%s has no pprof, and gave no dump: %v", process.Name, cmp.Or(err, errors.New("it printed no stacks"))))
				}
				return []history.Event{{Dump: dump}}, nil
			}})
		}
		return readings
	}
}
