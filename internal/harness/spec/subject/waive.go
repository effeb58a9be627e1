package subject

import "github.com/kubechurn/kubechurn/internal/harness/result"

// Excuses reports whether the waiver covers a violation in the named scenario.
func (w *Waiver) Excuses(scenario string, v result.Violation) bool {
	return w.Check == v.Check && (w.Process == "" || w.Process == v.Process) &&
		(w.Scenario == "" || w.Scenario == scenario) && (w.Match == nil || w.Match.MatchString(v.Message))
}

// Excuse returns the reason of the first waiver that covers the violation, or "".
func (s *Subject) Excuse(scenario string, v result.Violation) string {
	for i := range s.Waivers {
		if s.Waivers[i].Excuses(scenario, v) {
			return s.Waivers[i].Reason
		}
	}
	return ""
}
