package check

import (
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// DataRace is violated when a process reports a race, also while it stops.
const DataRace = "data-race"

var dataRaceHelp = help{
	promise: "A process reports no data race.",
	judged: []string{
		"It is a violation if a log line starts with \"WARNING: DATA RACE\".",
	},
	excused: []string{
		"Nothing. A race counts even while the process stops, and after kubechurn itself was stopped.",
	},
	checkedWhen: "A child process was built with -race.",
	findings:    "Function that writes.",
	cannotSee: []string{
		"Anything, unless the command is a Go executable that was built with -race. For a subject that runs in the test's " +
			"process, go test -race reports races itself.",
		"An interleaving that did not happen in this run.",
	},
	fix: "Guard the per-tenant maps that handlers read while adds and removals write them.",
}

func (registry) DataRace() Check {
	return Check{ID: DataRace, help: dataRaceHelp, whyNotChecked: "no process was started", judge: func(h *history.History, j *judgement) {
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
