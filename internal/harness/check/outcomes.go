package check

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// reportUnmet reports something that the harness waited for in vain. The probe and the field are part of its identity,
// and so is the resource unless the violation has another.
func (j *judgement) reportUnmet(s *history.State, o *history.Outcome, v result.Violation, details ...string) {
	line := fmt.Sprintf("wanted %s, saw %s", o.Want, o.Saw)
	if o.Probe != "" {
		line, v.Probes = fmt.Sprintf("probe %s: %s", o.Probe, line), []string{o.Probe}
	}
	v.Namespace, v.Process, v.Evidence = o.Namespace, o.Process, []string{line}
	v.Identity.Probe, v.Identity.Resource, v.Identity.Field = o.Probe, cmp.Or(v.Identity.Resource, o.Resource), withoutTenants(s, o.Field)
	j.report(s, v, details...)
}

// eachOutcome shows visit the outcomes of those kinds.
func eachOutcome(h *history.History, visit func(*history.State, *history.Outcome, *timeline), kinds ...history.Awaited) {
	replayWithTimeline(h, func(s *history.State, e history.Event, t *timeline) {
		if e.Outcome != nil && slices.Contains(kinds, e.Outcome.Of) {
			visit(s, e.Outcome, t)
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
