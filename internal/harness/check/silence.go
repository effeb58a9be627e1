package check

import (
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
)

// silenceTracker finds out whether any of the subject's silences proves something. One does if the subject was getting
// events throughout, and did fresh work afterwards with no restart in between.
type silenceTracker struct {
	// endedAt is when the first such silence ended, since the last restart.
	endedAt time.Duration
	counts  bool
}

// ended notes a wait that began at since and has just ended in silence.
func (tracker *silenceTracker) ended(s *model.State, namespace string, since time.Duration) {
	if tracker.endedAt == 0 && s.WatchHealth(namespace).Covers(since) {
		tracker.endedAt = s.Now
	}
}

func (tracker *silenceTracker) see(s *model.State, e history.Event) {
	tracker.counts = tracker.counts || tracker.endedAt > 0 && s.HasServedSince(tracker.endedAt)
	if e.Process != nil && e.Process.EndsLife() {
		tracker.endedAt = 0
	}
}

// hasValidSilence reports whether some outcome of that kind followed a silence that counts, of the length of window.
func hasValidSilence(h *history.History, of history.Awaited, window time.Duration) bool {
	var tracker silenceTracker
	model.Replay(h, func(s *model.State, e history.Event) {
		if tracker.see(s, e); e.Outcome != nil && e.Outcome.Of == of && e.Outcome.Met {
			tracker.ended(s, e.Outcome.Namespace, s.Now-window)
		}
	})
	return tracker.counts
}

// hasIgnoredOffer reports whether work that was offered to a non-member stayed undone, in a silence that counts.
func hasIgnoredOffer(h *history.History) bool {
	var tracker silenceTracker
	model.ReplayObligations(h, tracker.see, func(s *model.State, o model.Obligation) {
		if o.Offered && o.Status == model.Met {
			tracker.ended(s, o.Namespace, o.Since)
		}
	})
	return tracker.counts
}
