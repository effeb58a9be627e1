package check

import (
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// DataRace is violated when a process reports a race, also while it stops.
const DataRace = "data-race"

func (registry) DataRace() Check {
	return Check{ID: DataRace, whyNotChecked: "no process was started", judge: func(h *history.History, j *judgement) {
		model.ReplayWithTeardown(h, func(s *model.State, e history.Event) {
			switch p := e.Process; {
			case p == nil:
			case p.What == history.Started && !p.DetectsRaces:
				j.addBlindSpot(p.Name + " is not a child process built with -race")
			case p.What == history.Started:
				j.markCheckedIf(true)
			case p.What == history.Raced:
				j.report(s, result.Violation{
					Identity: result.Identity{Frame: p.Frame},
					Process:  p.Name, Message: p.Name + " reported a data race", Evidence: p.Excerpt,
				})
			}
		})
	}}
}
