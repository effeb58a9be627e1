package model

import (
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

// CleanUpDeadline is when the subject must have let go of something in a namespace that went away at since. The time for that,
// timeouts.released, starts when the subject has recovered from faults, and at the latest timeouts.served after since.
func (s *State) CleanUpDeadline(namespace string, since time.Duration) Deadline {
	start := Deadline{At: since}
	postpone := func(to time.Duration, by func() string) {
		if to > start.At {
			start = Deadline{to, by()}
		} else if to == start.At && start.MovedBy != "" {
			// A map has no order, and a history must always give the same text.
			start.MovedBy = min(start.MovedBy, by())
		}
	}
	for _, scope := range []string{outsideTenants, namespace} {
		recovered := s.retries.recovered[scope]
		postpone(recovered.at, func() string { return recovered.activity.describe() })
	}
	// A subject that has found something still there may look again only much later.
	if t, _ := s.Tenant(namespace); t.heldUntil > since {
		postpone(t.heldUntil+s.limits.Served, func() string { return "a stranger's finalizer" })
	}
	for a, pending := range s.retries.pending {
		if s.concerns(a.namespace, namespace) {
			postpone(pending.at+s.limits.Served, func() string { return "the wait for " + a.describe() })
		}
	}
	return Deadline{min(start.At, since+s.limits.Served) + s.limits.Released, start.MovedBy}
}

// serveDeadline is when work that is waited for from since must be done. While no replica of some process holds its Lease,
// the time starts anew, until the wait has doubled.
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

// ReleaseDeadline is when a former tenant must have been released. A step that says `within` sets a fixed deadline, which
// faults do not move.
func (s *State) ReleaseDeadline(namespace string) Deadline {
	t, _ := s.Tenant(namespace)
	if t.releaseDue != 0 {
		return Deadline{At: t.releaseDue}
	}
	return s.CleanUpDeadline(namespace, t.LeftAt)
}

// TrafficDeadline is when requests about a former tenant must have stopped. The harness's own writes there, a restart
// and a relist all start it anew, since a cluster-wide controller may look at an object before it ignores it.
func (s *State) TrafficDeadline(namespace string) time.Duration {
	t, _ := s.Tenant(namespace)
	return max(s.ReleaseDeadline(namespace).At, s.CleanUpDeadline(namespace, max(t.touchedAt, s.retries.recovered[outsideTenants].at)).At)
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
	// A watch that was opened after the deadline's start follows a restart or a write of the harness's, and has until the
	// deadline for traffic.
	start := s.ReleaseDeadline(namespace).At - s.limits.Released
	return slices.DeleteFunc(watches, func(w Watch) bool { return w.OpenedAt > max(start, t.LeftAt) })
}

// TrafficDecidedAt is when requests about a former tenant can be said to have stopped, if no other comes. Once one has
// come too late there is nothing more to wait for, and it returns 0.
func (s *State) TrafficDecidedAt(namespace string) time.Duration {
	if s.hasLateTraffic(namespace) {
		return 0
	}
	t, _ := s.Tenant(namespace)
	silentSince := max(t.lastRequestAt, t.LeftAt)
	// Silence starts when the subject gets events again. If it never will, waiting for that is of no use.
	if health := s.WatchHealth(namespace); !health.Unrecoverable {
		silentSince = max(silentSince, health.Since)
	}
	// t.lag is the longest that a request came after anything that could have caused it. Such a request may be a poll, or a
	// retry whose back-off doubles, and both are silent in between. Three times as long leaves room for the next one.
	return silentSince + max(s.limits.Quiet, min(3*t.lag, t.lag+s.limits.Released))
}

func (s *State) hasLateTraffic(namespace string) bool {
	t, _ := s.Tenant(namespace)
	return t.lastRequestAt > s.TrafficDeadline(namespace)
}

// Overstayed reports whether a former tenant's watches, or its traffic, have gone on past their deadline.
func (s *State) Overstayed(of history.Awaited, namespace string) bool {
	if of == history.WatchesClosed {
		return len(s.OverdueWatches(namespace)) > 0
	}
	return s.hasLateTraffic(namespace)
}
