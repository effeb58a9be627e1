package suite

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// notesOnWaivers flags the waivers that excused nothing in the scenarios for which they hold, and those whose finding
// also showed in other scenarios.
func notesOnWaivers(s *subject.Subject, results []result.Scenario) (notes []string) {
	var failing []result.Violation
	for _, res := range results {
		failing = append(failing, res.Violations...)
	}
	for _, waiver := range s.Waivers {
		name := fmt.Sprintf("the waiver of %s (%s)", cmp.Or(waiver.Finding, waiver.Check), waiver.Reason)
		switch {
		case waiver.Finding != "" && slices.ContainsFunc(failing, func(v result.Violation) bool { return v.Finding == waiver.Finding }):
			notes = append(notes, name+" does not cover every place where that finding showed")
		case !isUnused(waiver, results):
		case slices.ContainsFunc(failing, func(v result.Violation) bool { return v.Check == result.CheckOfFinding(waiver.Finding) }):
			notes = append(notes, name+" matches no finding of this run: the evidence has changed, or an earlier release of kubechurn gave it that ID."+
				" If the bug is the same, replace the waiver with the one that is printed now")
		default:
			notes = append(notes, name+" excused nothing in this run: it may be obsolete")
		}
	}
	return notes
}

// isUnused reports whether a scenario that the waiver covers was run, and the waiver excused nothing.
func isUnused(waiver subject.Waiver, results []result.Scenario) bool {
	applied, used := false, false
	for _, res := range results {
		applied = applied || res.Verdict != result.Skipped && waiver.HoldsIn(res.Name)
		used = used || slices.ContainsFunc(res.Waived, func(v result.Violation) bool { return waiver.Applies(res.Name, v) })
	}
	return applied && !used
}
