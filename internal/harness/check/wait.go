package check

import (
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/history/live"
	"github.com/kubechurn/kubechurn/internal/harness/model"
)

// Wait lets the checks say whether a reading is worth recording yet, so that the runner need not know what they look for.
type Wait struct {
	recorder *live.Recorder
	began    time.Duration
	// since is when the subject was last seen unable to make progress.
	since time.Duration

	// These are set while the checks are asked.
	history *history.History
	state   *model.State
}

// NewWait begins a wait now.
func NewWait(recorder *live.Recorder) *Wait {
	now := recorder.Now()
	return &Wait{recorder: recorder, began: now, since: now}
}

// Until returns the time up to which some check wants a later reading in place of this one, or 0 if none does.
func (w *Wait) Until(reading ...history.Event) time.Duration {
	return live.AskOfHistory(w.recorder, func(h *history.History, s *model.State) (until time.Duration) {
		w.history, w.state = h, s
		for _, c := range all() {
			for _, e := range reading {
				if c.waitUntil != nil {
					until = max(until, c.waitUntil(w, e))
				}
			}
		}
		return until
	})
}

// drainDeadline is when the subject must have released what looks like a leak.
func (w *Wait) drainDeadline() time.Duration { return w.state.CleanUpDeadline("", w.since).At }

// waitToDrainIf returns a waitUntil that gives the subject time to drain when a settled sample looks like a leak.
func waitToDrainIf(looksLeaked func(*Wait, *history.Sample) bool) func(*Wait, history.Event) time.Duration {
	return func(w *Wait, reading history.Event) time.Duration {
		if sample := settledSample(reading); sample == nil || !looksLeaked(w, sample) {
			return 0
		}
		return w.drainDeadline()
	}
}

// answerDeadline is when an endpoint that could not be read must answer. It may come up after the process is ready.
func (w *Wait) answerDeadline(unread *history.Unread) time.Duration {
	switch {
	case unread == nil || unread.Cause != history.Failed:
		return 0
	case w.state.Step.Number == 0:
		return w.began + w.history.Limits.Ready
	}
	return w.began + w.history.Limits.Released
}
