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
	// WaiverFor returns the reason for tolerating a violation in the named scenario, or "".
	WaiverFor(scenario string, v result.Violation) string
}

// Judge gives the verdict on a history. A violation outranks missing evidence, which outranks a scenario that does not
// fit the subject, which outranks a pass.
func Judge(h *history.History, waivers Waivers) result.Scenario {
	status := statusOf(h)
	res := result.Scenario{
		Name: h.Scenario, Violations: []result.Violation{}, History: h, Notes: status.notes, CutShort: status.halted,
	}
	var found []result.Violation
	for _, c := range all() {
		j := c.apply(h)
		found, res.Notes = append(found, j.violations...), append(res.Notes, j.notes...)
		res.Excused, status.whyInconclusive = append(res.Excused, j.excused...), cmp.Or(status.whyInconclusive, j.whyInconclusive)
		noteCoverage(&res, j)
	}
	slices.SortStableFunc(found, func(a, b result.Violation) int { return cmp.Compare(a.AtSeconds, b.AtSeconds) })
	found, notes := discardBeforeUpgrade(h, found, status)
	res.Notes = slices.Concat(describeUpgrade(h), res.Notes, notes)
	addRequests(h, found)
	for _, v := range found {
		res.CutShort = res.CutShort || v.EndedScenario
		if v.Waiver = waivers.WaiverFor(h.Scenario, v); v.Waiver != "" {
			res.Waived = append(res.Waived, v)
		} else {
			res.Violations = append(res.Violations, v)
		}
	}

	discardAfterPause(h, &res, status)
	discardIfStarved(h, &res, status)
	endedBy := slices.IndexFunc(res.Waived, func(v result.Violation) bool { return v.EndedScenario })
	switch whyInconclusive := cmp.Or(status.whyInconclusive, status.whyNotKnownAlive); {
	case len(res.Violations) > 0:
		res.Verdict = result.Fail
	case endedBy >= 0:
		v := res.Waived[endedBy]
		res.Verdict, res.Reason = result.Skipped, fmt.Sprintf("a waived violation of %s (%s) ended the scenario early", v.Check, v.Waiver)
	case whyInconclusive != "":
		res.Verdict, res.Reason = result.Inconclusive, whyInconclusive
	case status.whySkipped != "":
		res.Verdict, res.Reason, res.Inapplicable = result.Skipped, status.whySkipped, status.inapplicable && len(res.Waived) == 0
	default:
		res.Verdict = result.Pass
	}
	return res
}

// noteCoverage records in the result whether the check judged nothing, or only some processes, and why.
func noteCoverage(res *result.Scenario, j *judgement) {
	put := func(into *map[string]string, why string) {
		if *into == nil {
			*into = map[string]string{}
		}
		(*into)[j.check] = why
	}
	switch blindSpots := j.describeBlindSpots(); {
	case !j.isChecked && blindSpots != "" && (!j.isObservable || j.undecided || j.whyInconclusive != ""):
		put(&res.NotChecked, blindSpots)
	case !j.isChecked && !j.isObservable:
		put(&res.NotChecked, cmp.Or(j.whyInapplicable, j.whyNotChecked))
	case !j.isChecked:
		put(&res.NotChecked, j.whyNotChecked)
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
