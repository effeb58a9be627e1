package subject

import (
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// HoldsIn reports whether the waiver is for the named scenario, or for all.
func (w *Waiver) HoldsIn(scenario string) bool {
	return (w.Scenario == "" || w.Scenario == scenario) && (len(w.Scenarios) == 0 || slices.Contains(w.Scenarios, scenario))
}

// Applies reports whether the waiver covers a violation in the named scenario.
func (w *Waiver) Applies(scenario string, v result.Violation) bool {
	allows := func(wanted, is string) bool { return wanted == "" || wanted == is }
	return w.HoldsIn(scenario) && allows(w.Finding, v.Finding) && allows(w.Check, v.Check) && allows(w.Process, v.Process) &&
		allows(w.Probe, v.Identity.Probe) && (w.Match == nil || w.Match.MatchString(v.Message))
}

// WaiverFor returns the reason of the first waiver that covers the violation, or "".
func (s *Subject) WaiverFor(scenario string, v result.Violation) string {
	for _, w := range s.Waivers {
		if w.Applies(scenario, v) {
			return w.Reason
		}
	}
	return ""
}
