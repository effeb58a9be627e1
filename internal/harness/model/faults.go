package model

import (
	"maps"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

// FaultState is the state of a fault since it was last armed.
type FaultState struct {
	Name      string
	Effect    string
	Namespace string
	history.Traits
	EndsByItself bool

	Active bool
	Hits   int
	// Refusals counts the hits that were answered in place of the API server.
	Refusals int
	// EverHit also covers earlier armings under the same name.
	EverHit  bool
	FirstHit time.Duration
}

// Stalls is true of a fault after which the same watches flow again.
func (f FaultState) Stalls() bool { return f.Silences && !f.Cuts }

func (s *State) applyFault(news *history.Fault) {
	fault := s.faults[news.Name]
	s.faultAt = s.Now
	switch {
	case news.Phase == history.Armed:
		s.faults[news.Name] = &FaultState{
			Name: news.Name, Effect: news.Effect, Namespace: news.Namespace, Traits: news.Traits, EndsByItself: news.EndsByItself,
			Active: true, EverHit: fault != nil && fault.EverHit,
		}
	case fault == nil:
	case news.Phase == history.Ended:
		fault.Active = false
		if fault.Rewinds {
			s.lastRestart = s.Now + s.limits.Released
		}
		s.faultEnded(fault)
		s.endStall(fault)
	default:
		s.applyHit(fault, s.requests[news.Request])
	}
}

func (s *State) applyHit(fault *FaultState, r *history.Request) {
	if fault.Hits == 0 {
		fault.FirstHit = s.Now
	}
	fault.Hits++
	fault.EverHit, s.perturbed = true, true
	s.hits++
	if r == nil {
		return
	}
	s.awaitRetry(r, fault.Name)
	s.holdRequest(r, fault)
	s.recordHit(r, fault)
	if !r.IsRead() && fault.Fails && !fault.MayCommit {
		s.refusedWrites[targetOf(r)] = RefusedWrite{Request: *r, At: s.Now}
	}
}

// Fault returns the state of a fault. It is zero for one that was never armed.
func (s *State) Fault(name string) FaultState {
	if fault := s.faults[name]; fault != nil {
		return *fault
	}
	return FaultState{}
}

// Faults returns every fault that has been armed, by name.
func (s *State) Faults() []FaultState {
	var faults []FaultState
	for _, name := range slices.Sorted(maps.Keys(s.faults)) {
		faults = append(faults, *s.faults[name])
	}
	return faults
}

// ActiveFaults splits the active faults into those that can reach the namespace and those aimed at another tenant.
func (s *State) ActiveFaults(namespace string) (own, others []FaultState) {
	for _, fault := range s.Faults() {
		switch {
		case !fault.Active:
		case s.concerns(fault.Namespace, namespace):
			own = append(own, fault)
		default:
			others = append(others, fault)
		}
	}
	return own, others
}

// Hits counts fault hits so far.
func (s *State) Hits() int { return s.hits }

// CalmSince is when a fault or a restart last gave the subject cause to act. It is the present while a fault lasts.
func (s *State) CalmSince() time.Duration {
	if slices.ContainsFunc(s.Faults(), func(f FaultState) bool { return f.Active }) {
		return s.Now
	}
	return min(s.Now, max(s.faultAt, s.lastRestart))
}

// RefusedWrite is a write that a fault kept from the API server.
type RefusedWrite struct {
	history.Request
	At time.Duration
}

// target is the object of a write.
type target struct{ resource, namespace, name string }

func targetOf(r *history.Request) target { return target{r.GroupResource(), r.Namespace, r.Name} }

// RefusedWrites returns those that the subject has still to get through. A restart or a new membership ends that debt.
func (s *State) RefusedWrites() []RefusedWrite { return slices.Collect(maps.Values(s.refusedWrites)) }
