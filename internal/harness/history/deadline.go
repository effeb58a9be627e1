package history

import (
	"slices"
	"time"
)

// setbacks tracks what faults have kept the subject from doing. A subject cannot react to a change that it cannot
// see, and a correct one backs off, so deadlines run from its recovery and not from the end of the fault.
type setbacks struct {
	pending map[activity]setback
	// recoveredAt is keyed by scope.
	recoveredAt map[string]time.Duration
}

// activity is a kind of request that a subject retries. With only a process, it is that process being up.
type activity struct {
	process, resource, namespace string
	read                         bool
	// selection keeps a GET, or another informer, from passing for the recovery of a reflector that still backs off.
	selection string
}

type setback struct {
	at      time.Duration
	fault   string
	request int64
}

func activityOf(r *Request) activity {
	a := activity{process: r.Process, resource: r.GroupResource() + r.Path, namespace: r.Namespace, read: r.IsRead()}
	if a.read {
		a.selection = r.Name + "|" + r.Selector
	} else {
		// Whichever replica leads may make up for a write.
		a.process = ProcessOf(r.Process)
	}
	return a
}

func (s *State) setBack(r *Request, fault string) {
	// Reads inside a tenant are rightly never retried once it has left, so no recovery is awaited.
	if scope := s.scope(r.Namespace); scope != "" && r.IsRead() {
		s.setbacks.recoveredAt[scope] = s.Now
		return
	}
	s.setbacks.pending[activityOf(r)] = setback{at: s.Now, fault: fault, request: r.ID}
}

func (s *State) recover(a activity) {
	if _, pending := s.setbacks.pending[a]; pending {
		delete(s.setbacks.pending, a)
		s.setbacks.recoveredAt[s.scope(a.namespace)] = s.Now
	}
}

// isStalled is true of a watch that was accepted during a stall, and hears nothing.
func (s *State) isStalled(r *Request) bool {
	pending := s.setbacks.pending[activityOf(r)]
	fault := s.Fault(pending.fault)
	return pending.request == r.ID && fault.Active && fault.Stalls()
}

// faultEnded counts a stalled watch as recovered, since it flows again without a new request.
func (s *State) faultEnded(fault *FaultState) {
	for a, pending := range s.setbacks.pending {
		switch {
		case pending.fault != fault.Name:
		case fault.Stalls() && s.requests[pending.request] != nil:
			s.recover(a)
		default:
			pending.at = s.Now
			s.setbacks.pending[a] = pending
		}
	}
}

// Deadline is when the subject must have let go of something in a namespace that went away at since.
// Faults postpone it, by no more than the time allowed for serving.
func (s *State) Deadline(namespace string, since time.Duration) time.Duration {
	start := max(since, s.setbacks.recoveredAt[""], s.setbacks.recoveredAt[namespace])
	for a, pending := range s.setbacks.pending {
		if s.concerns(a.namespace, namespace) {
			start = max(start, pending.at+s.limits.Served)
		}
	}
	return min(start, since+s.limits.Served) + s.limits.Released
}

// ReleaseDeadline is when a former tenant must have been released.
func (s *State) ReleaseDeadline(namespace string) time.Duration {
	t, _ := s.Tenant(namespace)
	if t.releaseDue != 0 {
		return t.releaseDue
	}
	return s.Deadline(namespace, t.LeftAt)
}

// TrafficDeadline is when requests about a former tenant must have stopped. The harness's own writes there, a restart
// and a relist all start it anew, since a cluster-wide controller may look at an object before it ignores it.
func (s *State) TrafficDeadline(namespace string) time.Duration {
	t, _ := s.Tenant(namespace)
	return max(s.ReleaseDeadline(namespace), s.Deadline(namespace, max(t.touchedAt, s.setbacks.recoveredAt[""])))
}

// OverdueWatches returns the watches on a former tenant that are open past their deadline.
func (s *State) OverdueWatches(namespace string) []Watch {
	t, _ := s.Tenant(namespace)
	if !t.Former || len(s.watches[namespace]) == 0 || s.Now <= s.ReleaseDeadline(namespace) {
		return nil
	}
	watches := s.WatchesOn(namespace)
	if s.Now > s.TrafficDeadline(namespace) {
		return watches
	}
	// One that was opened after the deadline's start answers something later than the leave.
	start := s.ReleaseDeadline(namespace) - s.limits.Released
	return slices.DeleteFunc(watches, func(w Watch) bool { return w.OpenedAt > max(start, t.LeftAt) })
}

// TrafficDecidedAt is when requests about a former tenant can be said to have stopped, if no other comes. It is 0 once
// one has come too late. The later a request came after any cause, the longer the silence must be: a poller is silent
// between polls.
func (s *State) TrafficDecidedAt(namespace string) time.Duration {
	t, _ := s.Tenant(namespace)
	if t.lastRequestAt > s.TrafficDeadline(namespace) {
		return 0
	}
	silentSince := max(t.lastRequestAt, t.LeftAt)
	if hearing := s.Hearing(namespace); !hearing.Hopeless {
		silentSince = max(silentSince, hearing.Since)
	}
	return silentSince + max(s.limits.Quiet, min(3*t.lag, t.lag+s.limits.Released))
}

// Overstayed reports whether a former tenant's watches, or its traffic, have gone on past their deadline.
func (s *State) Overstayed(of Awaited, namespace string) bool {
	if of == WatchesClosed {
		return len(s.OverdueWatches(namespace)) > 0
	}
	return s.TrafficDecidedAt(namespace) == 0
}
