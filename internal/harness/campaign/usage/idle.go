package usage

import (
	"slices"
	"strings"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// The first third of an idle span is left for the subject to settle, within these bounds. Waiting for a silence instead
// would never measure the busiest subjects.
const (
	minSettling = time.Second
	maxSettling = 5 * time.Second
	// minMeasured is the least that must then be left.
	minMeasured = 500 * time.Millisecond
)

// A span counts only if every step before it is one of these, known by the start of its text. Any other step may leave
// the subject busy for a time that nobody knows.
var (
	stepsThatGiveWork = []string{"create", "join", "work", "namesake", "update", "change", "undo"}
	stepsThatAwaitIt  = []string{"expect served", "expect done"}
	// The harness does nothing during these. Nothing counts after a rotate, since the old token then expires.
	keptStep, rotateStep = "expect kept", "rotate"
)

func isStep(step *history.Step, kinds ...string) bool {
	return slices.ContainsFunc(kinds, func(kind string) bool { return strings.HasPrefix(step.Text, kind+" ") })
}

// span is a time in a history. It includes from, and not to.
type span struct{ from, to time.Duration }

// idleSpans returns the times in which the subject had finished ordinary work and was left alone, without their settling.
func idleSpans(h *history.History) (spans []span) {
	var (
		step = &history.Step{}
		// leftAloneAt is when the step began, or when the harness last changed something.
		leftAloneAt time.Duration
		// isAwaited means that a step has waited for the subject since the last one that gave it work.
		isAwaited  bool
		unfinished = map[history.WorkID]bool{}
	)
	measure := func(from, to time.Duration) {
		from = max(from, leftAloneAt)
		from += min(max((to-from)/3, minSettling), maxSettling)
		if isAwaited && len(unfinished) == 0 && to-from >= minMeasured {
			spans = append(spans, span{from, to})
		}
	}
	for _, e := range h.Events {
		switch {
		case e.At > h.End, disturbs(e):
			return spans
		case e.Step != nil && isStep(step, rotateStep):
			measure(leftAloneAt, e.At)
			return spans
		case e.Step != nil:
			switch step, leftAloneAt = e.Step, e.At; {
			case isStep(step, stepsThatGiveWork...):
				isAwaited = false
			case isStep(step, stepsThatAwaitIt...):
				isAwaited = true
			case !isStep(step, keptStep, rotateStep):
				return spans
			}
		case e.Outcome != nil && e.Outcome.Of == history.Idled && isStep(step, keptStep):
			measure(e.At-e.Outcome.Waited, e.At)
			// A step has such an outcome for each of its namespaces, all for about the same time.
			step = &history.Step{}
		case e.Sight != nil && e.Sight.Done:
			delete(unfinished, e.Sight.Work)
		case e.Work != nil:
			switch leftAloneAt = e.At; e.Work.Change {
			case history.WorkGiven, history.InputUpdated:
				unfinished[e.Work.ID] = true
			case history.InputOverwritten, history.WorkWithdrawn:
				delete(unfinished, e.Work.ID)
			}
		case e.Tenant != nil, e.Applied != nil, e.Edit != nil:
			leftAloneAt = e.At
		}
	}
	return spans
}

// disturbs reports whether the event ends the ordinary part of a history, whichever step is under way.
func disturbs(e history.Event) bool {
	if p := e.Process; p != nil {
		return p.What != history.Started && p.What != history.Ready
	}
	return e.Fault != nil || e.Pause != nil || e.Halt != nil
}

// count counts the requests that the processes sent in the span.
func (s span) count(h *history.History, processes []subject.Process) *result.Idle {
	seconds := (s.to - s.from).Seconds()
	idle := &result.Idle{Seconds: seconds, LongestSeconds: seconds, Processes: map[string]result.IdleProcess{}}
	for _, process := range processes {
		var counted result.IdleProcess
		for _, e := range h.Events {
			switch r := e.Request; {
			case r == nil || e.At < s.from || e.At >= s.to || r.IsWatch() || history.ProcessOf(r.Process) != process.Name:
			case r.IsForLease() && slices.Contains([]string{"get", "update", "patch"}, r.Verb):
				counted.Leases++
			default:
				counted.Requests = append(counted.Requests, result.RequestCount{Request: r.Verb + " " + r.FullResource() + r.Path, Count: 1})
			}
		}
		idle.Processes[process.Name] = counted
	}
	return idle
}
