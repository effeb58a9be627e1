package check

import (
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// WantsLongerRun reports whether all that is wrong in the history is growth, which more cycles might see level off.
func WantsLongerRun(h *history.History, waivers Waivers) (wanted bool) {
	for _, c := range all() {
		j := c.apply(h)
		fails := slices.ContainsFunc(j.violations, func(v result.Violation) bool { return waivers.Excuse(h.Scenario, v) == "" })
		if fails && !j.mayLevelOff {
			return false
		}
		wanted = wanted || fails || j.suspects
	}
	return wanted && !follow(h).halted
}

// addGrowth reports growth that was seen in the samples.
func (j *judgement) addGrowth(s *history.State, samples series, cause string, v result.Violation, details ...string) {
	j.mayLevelOff = j.mayLevelOff || samples.cycles() < history.LongRun-1
	j.add(s, cause, v, details...)
}

// suspect is for growth that is no violation until a longer run shows it too.
func (j *judgement) suspect(what string) {
	j.suspects = true
	j.cannotTell(what + ", which no longer run has confirmed")
}
