package gather

import (
	"context"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/history/live"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/session"
)

// leftovers asks goleak about an in-process subject once it has stopped. It also asks at the end of the scenario if no
// tenant is left, and there were enough memberships to tell a leak from a warm-up. goleak is too slow to ask in vain.
func leftovers(s *session.Session) Collector {
	return func(m Moment) (readings []Reading) {
		stopped := m.Occasion == AfterStop
		emptied := m.Occasion == AtEnd && m.Load.Members == 0 && live.Ask(s.Recorder, (*model.State).Memberships) >= history.MinSamples
		if !stopped && !emptied {
			return nil
		}
		name := "leftovers while running"
		if stopped {
			name = "leftovers"
		}
		for _, process := range s.Group.UnderTest() {
			if function := process.InProcess; function != nil {
				readings = append(readings, Reading{name + " of " + process.Name, func(context.Context, bool) ([]history.Event, error) {
					leaked, err := function.Owner.Leaked(function.BeforeStart)
					return []history.Event{{Leftovers: &history.Leftovers{Process: process.Name, Stopped: stopped, Goroutines: interned(s.Recorder, leaked)}}}, err
				}})
			}
		}
		return readings
	}
}
