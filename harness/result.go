package harness

import (
	"maps"

	"github.com/kubechurn/kubechurn/internal/harness/report"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// Result is the judgement on one run of a scenario.
type Result struct {
	// Verdict is [Passed], [Failed], [Inconclusive] or [Skipped].
	Verdict string
	// Reason explains an inconclusive or skipped verdict.
	Reason string
	// Violations leaves out those that the subject file waives.
	Violations []Violation
	// Findings has the first violation of each apparent cause.
	Findings []Violation
	// NotChecked maps each check that had nothing to judge, or could not see some process, to why.
	NotChecked map[string]string

	description string
	cutShort    bool
}

// Violation is one broken promise.
type Violation struct {
	// Check is an ID such as [WatchLeak].
	Check string
	// Process and Namespace are empty where they do not apply.
	Process, Namespace string
	Message            string
	// Finding is the ID of its apparent cause, by which a subject file can waive it.
	Finding string
}

// String describes the result with its evidence, as the command does.
func (r *Result) String() string { return r.description }

func newResult(res result.Scenario) *Result {
	r := &Result{
		Verdict: string(res.Verdict), Reason: res.Reason,
		NotChecked: map[string]string{}, description: report.Describe(res), cutShort: res.CutShort,
	}
	maps.Copy(r.NotChecked, res.PartlyChecked)
	maps.Copy(r.NotChecked, res.NotChecked)
	for _, v := range res.Violations {
		r.Violations = append(r.Violations, newViolation(v))
	}
	for _, f := range result.Group([]result.Scenario{{Violations: res.Violations}}) {
		r.Findings = append(r.Findings, newViolation(f.Example))
	}
	return r
}

func newViolation(v result.Violation) Violation {
	return Violation{Check: v.Check, Process: v.Process, Namespace: v.Namespace, Message: v.Message, Finding: v.Finding}
}
