package trial

import (
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// A trial may take several runs, but its result keeps the history of only one. The functions here carry the violations
// of the other runs over into that result, so that no finding is lost.

// violationsOf returns all violations of a result, including the waived ones.
func violationsOf(res result.Scenario) []result.Violation {
	return slices.Concat(res.Violations, res.Waived)
}

func hasFinding(violations []result.Violation, v result.Violation) bool {
	return slices.ContainsFunc(violations, func(other result.Violation) bool { return other.Finding == v.Finding })
}

// withFindingsOf adds another run's violations to a result, unless the result has their findings already.
func withFindingsOf(res result.Scenario, others []result.Violation) result.Scenario {
	res.Violations, res.Waived = slices.Clone(res.Violations), slices.Clone(res.Waived)
	for _, v := range others {
		switch {
		case v.Waiver != "" && !hasFinding(res.Waived, v):
			res.Waived = append(res.Waived, v)
		case v.Waiver == "" && !hasFinding(res.Violations, v):
			res.Violations, res.Verdict, res.Reason, res.Inapplicable = append(res.Violations, v), result.Fail, "", false
		}
	}
	return res
}
