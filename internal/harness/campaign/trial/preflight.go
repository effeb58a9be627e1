package trial

import (
	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/run"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// JudgePreflight gives the verdict on a preflight in which only some probes were served, and a scenario like it.
func JudgePreflight(failed *run.PreflightError, waivers check.Waivers) (result.Scenario, *scenario.Scenario) {
	tenant := []string{"team-a"}
	like := &scenario.Scenario{
		Name: run.PreflightName, Description: "One tenant, and no fault.",
		Steps: []scenario.Step{{Join: tenant}, {Expect: &scenario.Expect{Served: tenant}}},
	}
	res := judgeWithLog(failed.Recording, waivers)
	res.Description, res.Seconds = like.Description, failed.History.End.Seconds()
	return res, like
}
