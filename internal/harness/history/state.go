package history

import (
	"maps"
	"slices"
	"time"
)

// State is what the events so far add up to. The runner waits on it and the checks replay it,
// so the two cannot disagree about a deadline.
type State struct {
	Now  time.Duration
	Step Step

	limits    Limits
	requests  map[int64]*Request
	watches   map[string]map[int64]*Watch
	tenants   map[string]*Tenancy
	faults    map[string]*FaultState
	processes map[string]*ProcessState
	setbacks  setbacks
	hits      int
	perturbed bool
}

// Tenancy is the standing of one of the scenario's namespaces.
type Tenancy struct {
	Member bool
	// Former is set from the end of a membership until the next one.
	Former bool
	// Joins counts memberships under this name.
	Joins  int
	LeftAt time.Duration
	// DeletingSince is zero unless the namespace is Terminating.
	DeletingSince time.Duration

	touchedAt  time.Duration
	releaseDue time.Duration
	// lastRequestAt and lag describe traffic since the leave. lag is its longest distance from any cause.
	lastRequestAt time.Duration
	lag           time.Duration
}

// FaultState is the standing of a fault since it was last armed.
type FaultState struct {
	Name      string
	Effect    string
	Namespace string
	Active    bool
	Hits      int
	// EverHit also covers earlier armings under the same name.
	EverHit  bool
	FirstHit time.Duration
}

// ProcessState is the standing of a process since it last started.
type ProcessState struct {
	Watching bool
	Samples  []TimedSample
}

// TimedSample is a sample and the number of fault hits before it.
type TimedSample struct {
	*Sample
	Hits int
}

func newState(limits Limits) *State {
	return &State{
		limits:    limits,
		requests:  map[int64]*Request{},
		watches:   map[string]map[int64]*Watch{},
		tenants:   map[string]*Tenancy{},
		faults:    map[string]*FaultState{},
		processes: map[string]*ProcessState{},
		setbacks:  setbacks{pending: map[activity]setback{}, recoveredAt: map[string]time.Duration{}},
	}
}

// Replay shows visit each judged event with the state just before it, and last an empty event at the end.
func (h *History) Replay(visit func(*State, Event)) {
	s := newState(h.Limits)
	for _, e := range h.Events {
		if e.At > h.End {
			break
		}
		s.Now = e.At
		visit(s, e)
		s.apply(e)
	}
	s.Now = h.End
	visit(s, Event{At: h.End})
}

func (s *State) apply(e Event) {
	s.Now = e.At
	switch {
	case e.Step != nil:
		s.Step = *e.Step
	case e.Tenant != nil:
		s.applyTenant(e.Tenant)
	case e.Request != nil:
		s.applyRequest(e.Request)
	case e.Response != nil:
		s.applyResponse(e.Response)
	case e.Closed != nil:
		s.applyClosed(e.Closed)
	case e.Fault != nil:
		s.applyFault(e.Fault)
	case e.Process != nil:
		s.applyProcess(e.Process)
	case e.Sample != nil:
		process := s.process(e.Sample.Process)
		process.Samples = append(process.Samples, TimedSample{e.Sample, s.hits})
	}
}

func (s *State) applyTenant(change *Tenant) {
	t := s.tenants[change.Namespace]
	if t == nil {
		t = &Tenancy{}
		s.tenants[change.Namespace] = t
	}
	if change.Change == ReleaseDue {
		t.releaseDue = s.Now + change.Within
		return
	}
	t.touchedAt = s.Now
	switch change.Change {
	case Joined:
		if !t.Member {
			*t = Tenancy{Member: true, Joins: t.Joins + 1}
		}
	case Deleting:
		t.DeletingSince = s.Now
	case Left, Deleted:
		t.DeletingSince = 0
		if t.Member {
			t.Member, t.Former, t.LeftAt = false, true, s.Now
			s.perturbed = true
		}
	}
}

func (s *State) applyFault(news *Fault) {
	fault := s.faults[news.Name]
	if news.Phase == Armed {
		s.faults[news.Name] = &FaultState{
			Name: news.Name, Effect: news.Effect, Namespace: news.Namespace, Active: true,
			EverHit: fault != nil && fault.EverHit,
		}
		return
	}
	if fault == nil {
		return
	}
	if news.Phase == Ended {
		fault.Active = false
		s.faultEnded(fault)
		return
	}
	if fault.Hits == 0 {
		fault.FirstHit = s.Now
	}
	fault.Hits++
	fault.EverHit, s.perturbed = true, true
	s.hits++
	if request := s.requests[news.Request]; request != nil {
		s.setBack(request, fault.Name)
	}
}

func (s *State) applyProcess(news *ProcessNews) {
	switch news.What {
	case Started:
		s.processes[news.Name] = &ProcessState{}
	case Killed:
		s.perturbed = true
		s.setbacks.pending[activity{process: news.Name}] = setback{at: s.Now}
	case Ready:
		s.recover(activity{process: news.Name})
	}
}

func (s *State) process(name string) *ProcessState {
	if s.processes[name] == nil {
		s.processes[name] = &ProcessState{}
	}
	return s.processes[name]
}

// Process returns the standing of a process.
func (s *State) Process(name string) ProcessState { return *s.process(name) }

// Tenant returns the standing of a namespace, and whether the scenario made it.
func (s *State) Tenant(namespace string) (Tenancy, bool) {
	if t := s.tenants[namespace]; t != nil {
		return *t, true
	}
	return Tenancy{}, false
}

// Request returns a request that is unanswered or, for a watch, open. Otherwise it returns nil.
func (s *State) Request(id int64) *Request { return s.requests[id] }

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
		switch scope := s.scope(fault.Namespace); {
		case !fault.Active:
		case scope == "" || scope == namespace:
			own = append(own, fault)
		default:
			others = append(others, fault)
		}
	}
	return own, others
}

// Hits counts fault hits so far.
func (s *State) Hits() int { return s.hits }

// Perturbed reports whether a fault has hit, a process has been killed or a tenant has left.
func (s *State) Perturbed() bool { return s.perturbed }

// scope is the namespace if the scenario made it, and otherwise "": such traffic serves all tenants.
func (s *State) scope(namespace string) string {
	if s.tenants[namespace] == nil {
		return ""
	}
	return namespace
}
