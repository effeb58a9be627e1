package trial

import (
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/preflight"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// JudgePreflight judges a preflight in which only some probes were served. It also returns a scenario that replays the
// failure.
func JudgePreflight(failed *preflight.Error, s *subject.Subject) (result.Scenario, *scenario.Scenario) {
	tenant := []string{"team-a"}
	like := &scenario.Scenario{
		Name: preflight.Name, Description: "One tenant, and no fault.",
		Steps: []scenario.Step{{Join: tenant}, {Expect: &scenario.Expect{Served: tenant}}},
	}
	// A probe that fails the preflight is left out of every scenario. That is too much to excuse by a waiver of a whole
	// check, so only narrower waivers count here.
	narrow := &subject.Subject{Waivers: slices.DeleteFunc(slices.Clone(s.Waivers), func(w subject.Waiver) bool {
		return w.Finding == "" && w.Probe == "" && w.Scenario == "" && len(w.Scenarios) == 0
	})}
	res := judgeWithLog(failed.Recording, narrow)
	res.Description, res.Seconds = like.Description, failed.History.End.Seconds()
	return res, like
}
