package harness

import (
	"github.com/kubechurn/kubechurn/internal/harness/report"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// Result is the judgement on one run of a scenario.
type Result struct {
	// Verdict is "pass", "fail", "inconclusive" or "skipped".
	Verdict string
	// Reason explains an inconclusive or skipped verdict.
	Reason string
	// Violations leaves out those that the subject file waives.
	Violations []Violation

	description               string
	notChecked, partlyChecked map[string]string
	cutShort                  bool
}

// Violation is one broken promise.
type Violation struct {
	// Check is an ID such as "watch-leak".
	Check string
	// Process and Namespace are empty where they do not apply.
	Process, Namespace string
	Message            string
}

// String describes the result with its evidence, as the command does.
func (r *Result) String() string { return r.description }

func newResult(res result.Scenario) *Result {
	r := &Result{
		Verdict: string(res.Verdict), Reason: res.Reason,
		description: report.Describe(res), notChecked: res.NotChecked, partlyChecked: res.PartlyChecked, cutShort: res.CutShort,
	}
	for _, v := range res.Violations {
		r.Violations = append(r.Violations, Violation{Check: v.Check, Process: v.Process, Namespace: v.Namespace, Message: v.Message})
	}
	return r
}
