package check

import (
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
)

// silenceTracker follows a replay, and finds out whether some wait for silence proves anything. It does if the subject was
// getting events throughout, and did fresh work afterwards without a restart in between.
type silenceTracker struct {
	// endedAt is when the first such wait ended, in the present life of the processes.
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

// hasValidSilence is for the waits that end in an outcome of that kind, and cover the window before it.
func hasValidSilence(h *history.History, of history.Awaited, window time.Duration) bool {
	var tracker silenceTracker
	model.Replay(h, func(s *model.State, e history.Event) {
		if tracker.see(s, e); e.Outcome != nil && e.Outcome.Of == of && e.Outcome.Met {
			tracker.ended(s, e.Outcome.Namespace, s.Now-window)
		}
	})
	return tracker.counts
}

// hasIgnoredOffer is the same for work that was offered to a namespace which is no member.
func hasIgnoredOffer(h *history.History) bool {
	var tracker silenceTracker
	model.ReplayObligations(h, tracker.see, func(s *model.State, o model.Obligation) {
		if o.Offered && o.Status == model.Met {
			tracker.ended(s, o.Namespace, o.Since)
		}
	})
	return tracker.counts
}
