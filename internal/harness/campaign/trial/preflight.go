package trial

import (
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/run"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// JudgePreflight gives the verdict on a preflight in which only some probes were served, and a scenario like it.
func JudgePreflight(failed *run.PreflightError, s *subject.Subject) (result.Scenario, *scenario.Scenario) {
	tenant := []string{"team-a"}
	like := &scenario.Scenario{
		Name: run.PreflightName, Description: "One tenant, and no fault.",
		Steps: []scenario.Step{{Join: tenant}, {Expect: &scenario.Expect{Served: tenant}}},
	}
	// A waiver of the whole check was not written to take a probe out of every scenario.
	narrow := &subject.Subject{Waivers: slices.DeleteFunc(slices.Clone(s.Waivers), func(w subject.Waiver) bool {
		return w.Finding == "" && w.Probe == "" && w.Scenario == "" && len(w.Scenarios) == 0
	})}
	res := judgeWithLog(failed.Recording, narrow)
	res.Description, res.Seconds = like.Description, failed.History.End.Seconds()
	return res, like
}
