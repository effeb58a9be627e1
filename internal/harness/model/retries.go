package model

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

// retries tracks what faults have kept the subject from doing, until it has done it after all. A subject cannot react
// to a change that it cannot see, and a correct one backs off. So deadlines run from its recovery, and not from the end
// of the fault.
type retries struct {
	pending map[activity]pendingRetry
	// recovered holds the latest recovery in each tenant, and under "" the latest outside all tenants.
	recovered map[string]recovery
}

// activity is a kind of request that a subject retries. With only a process, it stands for that process being up.
type activity struct {
	process, resource, namespace string
	read                         bool
	// selection keeps a GET, or another informer, from passing for the recovery of a reflector that still backs off.
	selection string
}

// pendingRetry is the latest time that a fault stopped an activity.
type pendingRetry struct {
	at      time.Duration
	fault   string
	request int64
}

type recovery struct {
	at       time.Duration
	activity activity
}

func activityOf(r *history.Request) activity {
	a := activity{process: r.Process, resource: r.GroupResource() + r.Path, namespace: r.Namespace, read: r.IsRead()}
	if a.read {
		a.selection = r.Name + "|" + r.Selector
	} else {
		// Whichever replica leads may make up for a write.
		a.process = history.ProcessOf(r.Process)
	}
	return a
}

// describe names the activity's recovery, as what has moved a deadline.
func (a activity) describe() string {
	switch {
	case a.resource == "" && a.selection == "":
		return a.process + " being ready again"
	case a.resource == "":
		return a.process + " having a leader again"
	case a.read:
		return fmt.Sprintf("the retry of a read of %s by %s", a.resource, a.process)
	}
	return fmt.Sprintf("the retry of a write to %s by %s", a.resource, a.process)
}

// awaitRetry notes that a fault has stopped a request.
func (s *State) awaitRetry(r *history.Request, fault string) {
	// A read inside a tenant is rightly never retried once that has left, so its deadline runs from the last hit.
	if scope := s.scope(r.Namespace); scope != "" && r.IsRead() {
		s.retries.recovered[scope] = recovery{s.Now, activityOf(r)}
		return
	}
	s.retries.pending[activityOf(r)] = pendingRetry{at: s.Now, fault: fault, request: r.ID}
}

func (s *State) recover(a activity) {
	if _, pending := s.retries.pending[a]; pending {
		delete(s.retries.pending, a)
		s.retries.recovered[s.scope(a.namespace)] = recovery{s.Now, a}
	}
}

// isStalled is true of a watch that was accepted during a stall, and gets no events.
func (s *State) isStalled(r *history.Request) bool {
	pending := s.retries.pending[activityOf(r)]
	fault := s.Fault(pending.fault)
	return pending.request == r.ID && fault.Active && fault.Stalls()
}

// faultEnded counts a stalled watch as recovered, since it flows again without a new request. The other retries are
// awaited from now.
func (s *State) faultEnded(fault *FaultState) {
	var stalled []activity
	for a, pending := range s.retries.pending {
		switch {
		case pending.fault != fault.Name:
		case fault.Stalls() && s.requests[pending.request] != nil:
			stalled = append(stalled, a)
		default:
			pending.at = s.Now
			s.retries.pending[a] = pending
		}
	}
	slices.SortFunc(stalled, func(a, b activity) int { return cmp.Compare(a.describe(), b.describe()) })
	for _, a := range stalled {
		s.recover(a)
	}
}
