package history

import (
	"maps"
	"slices"
	"time"
)

// FaultState is the standing of a fault since it was last armed.
type FaultState struct {
	Name      string
	Effect    string
	Namespace string
	Traits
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

func (s *State) applyFault(news *Fault) {
	fault := s.faults[news.Name]
	s.faultAt = s.Now
	switch {
	case news.Phase == Armed:
		s.faults[news.Name] = &FaultState{
			Name: news.Name, Effect: news.Effect, Namespace: news.Namespace, Traits: news.Traits, EndsByItself: news.EndsByItself,
			Active: true, EverHit: fault != nil && fault.EverHit,
		}
	case fault == nil:
	case news.Phase == Ended:
		fault.Active = false
		if fault.Rewinds {
			s.upheavalAt = s.Now + s.limits.Released
		}
		s.faultEnded(fault)
		s.unmute(fault)
	default:
		s.applyHit(fault, s.requests[news.Request])
	}
}

func (s *State) applyHit(fault *FaultState, r *Request) {
	if fault.Hits == 0 {
		fault.FirstHit = s.Now
	}
	fault.Hits++
	fault.EverHit, s.perturbed = true, true
	s.hits++
	if fault.Meddles {
		s.meddledAt = s.Now
	}
	if r == nil {
		return
	}
	s.setBack(r, fault.Name)
	s.grip(r, fault)
	s.suffer(r, fault)
	if !r.IsRead() && fault.Fails && !fault.MayCommit {
		s.refusedWrites[targetOf(r)] = RefusedWrite{Request: *r, At: s.Now}
	}
}

// Fault returns the standing of a fault. It is zero for one that was never armed.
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

// MeddledSince reports whether a fault has changed some object since then.
func (s *State) MeddledSince(at time.Duration) bool { return s.meddledAt > at }

// CalmSince is when a fault or a restart last gave the subject cause to act. It is the present while a fault lasts.
func (s *State) CalmSince() time.Duration {
	if slices.ContainsFunc(s.Faults(), func(f FaultState) bool { return f.Active }) {
		return s.Now
	}
	return min(s.Now, max(s.faultAt, s.upheavalAt))
}

// RefusedWrite is a write that a fault kept from the API server.
type RefusedWrite struct {
	Request
	At time.Duration
}

// target is the object of a write.
type target struct{ resource, namespace, name string }

func targetOf(r *Request) target { return target{r.GroupResource(), r.Namespace, r.Name} }

// RefusedWrites returns those that the subject has still to get through. A restart or a new membership ends that debt.
func (s *State) RefusedWrites() []RefusedWrite { return slices.Collect(maps.Values(s.refusedWrites)) }
