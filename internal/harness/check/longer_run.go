package check

import (
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// WantsLongerRun reports whether all that is wrong in the history is growth, which more cycles might see level off.
func WantsLongerRun(h *history.History, waivers Waivers) (wanted bool) {
	counts := func(v result.Violation) bool { return waivers.Excuse(h.Scenario, v) == "" }
	for _, c := range all() {
		j := c.apply(h)
		fails := slices.ContainsFunc(j.violations, counts)
		if fails && !j.mayLevelOff {
			return false
		}
		wanted = wanted || fails || slices.ContainsFunc(j.suspects, counts)
	}
	return wanted && !follow(h).halted
}

// addGrowth reports growth that was seen in the samples.
func (j *judgement) addGrowth(s *history.State, samples series, cause string, v result.Violation, details ...string) {
	j.mayLevelOff = j.mayLevelOff || samples.cycles() < history.LongRun-1
	j.add(s, cause, v, details...)
}

// suspect is for growth that is no violation until a longer run shows it too.
func (j *judgement) suspect(instance, cause, what string) {
	process := history.ProcessOf(instance)
	j.suspects = append(j.suspects, result.Violation{Check: j.check, Process: process, Finding: result.FindingID(j.check, process, cause), Message: what})
	j.cannotTell(what + ", which no longer run has confirmed")
}
