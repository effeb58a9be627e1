package model

import (
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

// Deadline is when the subject must have let go of something in a namespace that went away at since. The time for that,
// timeouts.released, starts when the subject has recovered from faults, and at the latest timeouts.served after since.
func (s *State) Deadline(namespace string, since time.Duration) Deadline {
	start := Deadline{At: since}
	postpone := func(to time.Duration, by func() string) {
		if to > start.At {
			start = Deadline{to, by()}
		} else if to == start.At && start.MovedBy != "" {
			// A map has no order, and a history must always give the same text.
			start.MovedBy = min(start.MovedBy, by())
		}
	}
	for _, scope := range []string{"", namespace} {
		recovered := s.retries.recovered[scope]
		postpone(recovered.at, func() string { return recovered.activity.describe() })
	}
	for a, pending := range s.retries.pending {
		if s.concerns(a.namespace, namespace) {
			postpone(pending.at+s.limits.Served, func() string { return "the wait for " + a.describe() })
		}
	}
	start.At = min(start.At, since+s.limits.Served) + s.limits.Released
	return start
}

// serveDeadline is when work that is waited for from since must be done. While a process has no leader the time starts
// anew, until the wait has doubled.
func (s *State) serveDeadline(since, within time.Duration) Deadline {
	start := s.leaderlessAt
	if s.IsLeaderless() {
		start = s.Now
	}
	if start <= since || within == 0 {
		return Deadline{At: since + within}
	}
	return Deadline{min(start, since+within) + within, "the wait for a new leader"}
}

// ReleaseDeadline is when a former tenant must have been released.
func (s *State) ReleaseDeadline(namespace string) Deadline {
	t, _ := s.Tenant(namespace)
	if t.releaseDue != 0 {
		return Deadline{At: t.releaseDue}
	}
	return s.Deadline(namespace, t.LeftAt)
}

// TrafficDeadline is when requests about a former tenant must have stopped. The harness's own writes there, a restart
// and a relist all start it anew, since a cluster-wide controller may look at an object before it ignores it.
func (s *State) TrafficDeadline(namespace string) time.Duration {
	t, _ := s.Tenant(namespace)
	return max(s.ReleaseDeadline(namespace).At, s.Deadline(namespace, max(t.touchedAt, s.retries.recovered[""].at)).At)
}

// OverdueWatches returns the watches on a former tenant that are open past their deadline.
func (s *State) OverdueWatches(namespace string) []Watch {
	t, _ := s.Tenant(namespace)
	if !t.Former || len(s.watches[namespace]) == 0 || s.Now <= s.ReleaseDeadline(namespace).At {
		return nil
	}
	watches := s.WatchesOn(namespace)
	if s.Now > s.TrafficDeadline(namespace) {
		return watches
	}
	// A watch that was opened after the deadline's start is the answer to something later than the leave.
	start := s.ReleaseDeadline(namespace).At - s.limits.Released
	return slices.DeleteFunc(watches, func(w Watch) bool { return w.OpenedAt > max(start, t.LeftAt) })
}

// TrafficDecidedAt is when requests about a former tenant can be said to have stopped, if no other comes. It is 0 once
// one has come too late. The later a request came after any cause, the longer the silence must be, because a poller is
// silent between polls.
func (s *State) TrafficDecidedAt(namespace string) time.Duration {
	t, _ := s.Tenant(namespace)
	if t.lastRequestAt > s.TrafficDeadline(namespace) {
		return 0
	}
	silentSince := max(t.lastRequestAt, t.LeftAt)
	if health := s.WatchHealth(namespace); !health.Unrecoverable {
		silentSince = max(silentSince, health.Since)
	}
	return silentSince + max(s.limits.Quiet, min(3*t.lag, t.lag+s.limits.Released))
}

// Overstayed reports whether a former tenant's watches, or its traffic, have gone on past their deadline.
func (s *State) Overstayed(of history.Awaited, namespace string) bool {
	if of == history.WatchesClosed {
		return len(s.OverdueWatches(namespace)) > 0
	}
	return s.TrafficDecidedAt(namespace) == 0
}
