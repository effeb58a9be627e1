package subject

import (
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// Applies reports whether the waiver covers a violation in the named scenario, or one of the probes in it.
func (w *Waiver) Applies(scenario string, v result.Violation) bool {
	isOr := func(wanted, is string) bool { return wanted == "" || wanted == is }
	return isOr(w.Finding, v.Finding) && isOr(w.Check, v.Check) && isOr(w.Process, v.Process) && isOr(w.Scenario, scenario) &&
		(w.Probe == "" || slices.Contains(v.Probes, w.Probe)) && (w.Match == nil || w.Match.MatchString(v.Message))
}

// Excuse returns the reason of the first waiver that covers the violation, or "". One that is about several probes
// needs each of them waived.
func (s *Subject) Excuse(scenario string, v result.Violation) string {
	waivers := slices.DeleteFunc(slices.Clone(s.Waivers), func(w Waiver) bool { return !w.Applies(scenario, v) })
	isUncovered := func(probe string) bool {
		return !slices.ContainsFunc(waivers, func(w Waiver) bool { return w.Probe == "" || w.Probe == probe })
	}
	if len(waivers) == 0 || slices.ContainsFunc(v.Probes, isUncovered) {
		return ""
	}
	return waivers[0].Reason
}
