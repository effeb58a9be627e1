package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// Waivers excuse known violations.
type Waivers interface {
	// Excuse returns the reason for tolerating a violation in the named scenario, or "".
	Excuse(scenario string, v result.Violation) string
}

// Judge gives the verdict on a history. A violation outranks missing evidence, which outranks a scenario that does not
// fit the subject, which outranks a pass.
func Judge(h *history.History, waivers Waivers) result.Scenario {
	course := follow(h)
	res := result.Scenario{
		Name: h.Scenario, Violations: []result.Violation{}, History: h, Notes: course.notes, CutShort: course.halted,
	}
	var found []result.Violation
	for _, c := range all() {
		j := c.apply(h)
		found, res.Notes = append(found, j.violations...), append(res.Notes, j.notes...)
		res.Excused, course.doubt = append(res.Excused, j.excused...), cmp.Or(course.doubt, j.doubt)
		noteCoverage(&res, j)
	}
	slices.SortStableFunc(found, func(a, b result.Violation) int { return cmp.Compare(a.AtSeconds, b.AtSeconds) })
	addRequests(h, found)
	for _, v := range found {
		res.CutShort = res.CutShort || v.EndedScenario
		if v.Waiver = waivers.Excuse(h.Scenario, v); v.Waiver != "" {
			res.Waived = append(res.Waived, v)
		} else {
			res.Violations = append(res.Violations, v)
		}
	}

	excusePauses(h, &res, course)
	ender := slices.IndexFunc(res.Waived, func(v result.Violation) bool { return v.EndedScenario })
	switch doubt := cmp.Or(course.doubt, course.unproven); {
	case len(res.Violations) > 0:
		res.Verdict = result.Fail
	case ender >= 0:
		v := res.Waived[ender]
		res.Verdict, res.Reason = result.Skipped, fmt.Sprintf("a waived violation of %s (%s) ended the scenario early", v.Check, v.Waiver)
	case doubt != "":
		res.Verdict, res.Reason = result.Inconclusive, doubt
	case course.misfit != "":
		res.Verdict, res.Reason, res.Inapplicable = result.Skipped, course.misfit, course.inapplicable && len(res.Waived) == 0
	default:
		res.Verdict = result.Pass
	}
	return res
}

func noteCoverage(res *result.Scenario, j *judgement) {
	put := func(into *map[string]string, why string) {
		if *into == nil {
			*into = map[string]string{}
		}
		(*into)[j.check] = why
	}
	switch blindSpots := j.describeBlindSpots(); {
	case !j.weighed && blindSpots != "" && (!j.seesAny || j.undecided || j.doubt != ""):
		put(&res.NotChecked, blindSpots)
	case !j.weighed && !j.seesAny:
		put(&res.NotChecked, cmp.Or(j.exemption, j.lacks))
	case !j.weighed:
		put(&res.NotChecked, j.lacks)
	case blindSpots != "":
		put(&res.PartlyChecked, blindSpots)
	}
}

// Unrun is the result of a scenario that has no history.
func Unrun(name string, verdict result.Verdict, reason string) result.Scenario {
	res := result.Scenario{Name: name, Verdict: verdict, Reason: reason, Violations: []result.Violation{}, NotChecked: map[string]string{}}
	for _, id := range IDs() {
		res.NotChecked[id] = "the scenario did not run"
	}
	return res
}

// Tally counts, for every check, the scenarios in which it had something to judge.
func Tally(scenarios []result.Scenario) map[string]int {
	checked := map[string]int{}
	for _, id := range IDs() {
		checked[id] = 0
		for i := range scenarios {
			if scenarios[i].NotChecked[id] == "" {
				checked[id]++
			}
		}
	}
	return checked
}
