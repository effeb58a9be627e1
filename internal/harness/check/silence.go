package check

import (
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
)

// silence follows a replay, and finds out whether some wait for silence proves anything. It does if the subject was
// getting events throughout, and did fresh work afterwards without a restart in between.
type silence struct {
	// endedAt is when the first such wait ended, in the present life of the processes.
	endedAt time.Duration
	counts  bool
}

// ended notes a wait that began at since and has just ended in silence.
func (q *silence) ended(s *model.State, namespace string, since time.Duration) {
	if q.endedAt == 0 && s.WatchHealth(namespace).Covers(since) {
		q.endedAt = s.Now
	}
}

func (q *silence) see(s *model.State, e history.Event) {
	q.counts = q.counts || q.endedAt > 0 && s.HasServedSince(q.endedAt)
	if e.Process != nil && e.Process.EndsLife() {
		q.endedAt = 0
	}
}

// hasSilenceThatCounts is for the waits that end in an outcome of that kind, and cover the window before it.
func hasSilenceThatCounts(h *history.History, of history.Awaited, window time.Duration) bool {
	var q silence
	model.Replay(h, func(s *model.State, e history.Event) {
		if q.see(s, e); e.Outcome != nil && e.Outcome.Of == of && e.Outcome.Met {
			q.ended(s, e.Outcome.Namespace, s.Now-window)
		}
	})
	return q.counts
}

// hasIgnoredOffer is the same for work that was offered to a namespace which is no member.
func hasIgnoredOffer(h *history.History) bool {
	var q silence
	model.ReplayObligations(h, q.see, func(s *model.State, o model.Obligation) {
		if o.Offered && o.Status == model.Met {
			q.ended(s, o.Namespace, o.Since)
		}
	})
	return q.counts
}
