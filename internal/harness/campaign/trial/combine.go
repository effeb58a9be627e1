package trial

import (
	"maps"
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

// hasNewFinding reports whether the result fails by a finding that none of the earlier ones has.
func hasNewFinding(res result.Scenario, earlier []result.Scenario) bool {
	return slices.ContainsFunc(res.Violations, func(v result.Violation) bool {
		return !slices.ContainsFunc(earlier, func(other result.Scenario) bool { return hasFinding(other.Violations, v) })
	})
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

// merge returns the worst result of a sweep's runs, with the findings and notes of all. A run in which the fault never
// fired ranks lowest, since it tested nothing.
func merge(results []result.Scenario) result.Scenario {
	weight := func(res result.Scenario) int {
		switch {
		case res.Verdict == result.Fail:
			return 4
		case res.Verdict == result.Inconclusive:
			return 3
		case slices.ContainsFunc(res.Waived, func(v result.Violation) bool { return v.EndedScenario }):
			return 2
		case res.Verdict == result.Pass:
			return 1
		}
		return 0
	}
	merged := slices.MaxFunc(results, func(a, b result.Scenario) int { return weight(a) - weight(b) })
	for _, other := range results {
		maps.DeleteFunc(merged.NotChecked, func(id, _ string) bool { return other.NotChecked[id] == "" })
		for _, note := range other.Notes {
			if !slices.Contains(merged.Notes, note) {
				merged.Notes = append(merged.Notes, note)
			}
		}
		merged.Excused = slices.Compact(slices.Sorted(slices.Values(slices.Concat(merged.Excused, other.Excused))))
		merged = withFindingsOf(merged, violationsOf(other))
	}
	return merged
}

// wasJudged reports whether a run tested what it was made for.
func wasJudged(res result.Scenario) bool {
	return res.Verdict == result.Pass || res.Verdict == result.Fail || len(res.Waived) > 0
}
