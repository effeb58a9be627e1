package check

import (
	"fmt"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// addUnmet reports something that the harness waited for in vain. Probes that failed in the same way share one violation.
func (j *judgement) addUnmet(s *history.State, o *history.Outcome, cause string, v result.Violation, details ...string) {
	line := fmt.Sprintf("wanted %s, saw %s", o.Want, o.Saw)
	if o.Probe != "" {
		line = fmt.Sprintf("probe %s: %s", o.Probe, line)
	}
	if n := len(j.violations); n > 0 && j.violations[n-1].Step == s.Step.Number && j.violations[n-1].Message == v.Message {
		same := &j.violations[n-1]
		if same.Probes = withProbe(same.Probes, o.Probe); len(same.Evidence) < maxEvidence {
			same.Evidence = append(same.Evidence, line)
		}
		return
	}
	v.Namespace, v.Process, v.Evidence, v.Probes = o.Namespace, o.Process, []string{line}, withProbe(nil, o.Probe)
	j.add(s, cause, v, append(details, string(o.Of), o.Probe)...)
}

func withProbe(probes []string, probe string) []string {
	if probe == "" || slices.Contains(probes, probe) {
		return probes
	}
	return append(probes, probe)
}

// eachOutcome shows visit the outcomes of those kinds.
func eachOutcome(h *history.History, visit func(*history.State, *history.Outcome), kinds ...history.Awaited) {
	h.Replay(func(s *history.State, e history.Event) {
		if e.Outcome != nil && slices.Contains(kinds, e.Outcome.Of) {
			visit(s, e.Outcome)
		}
	})
}

// heardSilence reports whether the subject could hear throughout some silence of that kind, and was alive after it.
// window says how long before its outcome a silence began.
func heardSilence(h *history.History, of history.Awaited, window func(*history.Outcome) time.Duration) (confirmed bool) {
	var endedAt time.Duration
	h.Replay(func(s *history.State, e history.Event) {
		switch o := e.Outcome; {
		case confirmed:
		case e.Process != nil && e.Process.EndsLife():
			endedAt = 0
		case o == nil || !o.Met:
		case o.Fresh:
			confirmed = endedAt > 0 && s.Now-o.Waited >= endedAt
		case o.Of == of && endedAt == 0 && s.Hearing(o.Namespace).Covers(s.Now-window(o)):
			endedAt = s.Now
		}
	})
	return confirmed
}
