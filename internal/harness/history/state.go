package history

import (
	"maps"
	"time"
)

// State is what the events so far add up to. The runner waits on it and the checks replay it,
// so the two cannot disagree about a deadline.
type State struct {
	Now  time.Duration
	Step Step

	limits        Limits
	requests      map[int64]*Request
	watches       map[string]map[int64]*Watch
	tenants       map[string]*Tenancy
	faults        map[string]*FaultState
	processes     map[string]*ProcessState
	claims        map[leaseKey]Claim
	leaseVersions map[leaseKey]uint64
	locking       map[string]*locking
	helpers       []string

	setbacks      setbacks
	deafness      deafness
	refusedWrites map[target]RefusedWrite
	lastRequest   int64
	hits          int
	memberships   int
	perturbed     bool
	// provenAt is when the latest fresh work that got done was given, and silentAt when a silence last ended.
	// A restart resets both.
	provenAt, silentAt time.Duration
	killedAt           time.Duration
	// upheavalAt is when a process last started, ended, took a Lease, or had caught up from an old view.
	upheavalAt time.Duration
	// faultAt is when a fault last began, hit or ended, and meddledAt when one last changed an object.
	faultAt, meddledAt time.Duration
	// outside holds the counts of the repeat under way.
	outside []*Outside
}

// Tenancy is the standing of one of the scenario's namespaces.
type Tenancy struct {
	Member bool
	// Former is set from the end of a membership until the next one.
	Former bool
	// Joins counts memberships under this name.
	Joins  int
	LeftAt time.Duration
	// RushedAt is when it joined, if nothing had waited for its release. The subject may still act on the leave.
	RushedAt time.Duration
	// DeletingSince is zero unless the namespace is Terminating.
	DeletingSince time.Duration

	wasReleased bool
	touchedAt   time.Duration
	releaseDue  time.Duration
	// lastRequestAt and lag describe traffic since the leave. lag is its longest distance from any cause.
	lastRequestAt time.Duration
	lag           time.Duration
}

// TimedSample is a sample and the number of fault hits and of cycles before it.
type TimedSample struct {
	*Sample
	Hits, Cycles int
}

func newState(h *History) *State {
	return &State{
		limits:        h.Limits,
		helpers:       h.Helpers,
		requests:      map[int64]*Request{},
		watches:       map[string]map[int64]*Watch{},
		tenants:       map[string]*Tenancy{},
		faults:        map[string]*FaultState{},
		processes:     map[string]*ProcessState{},
		claims:        map[leaseKey]Claim{},
		leaseVersions: map[leaseKey]uint64{},
		locking:       map[string]*locking{},
		refusedWrites: map[target]RefusedWrite{},
		setbacks:      setbacks{pending: map[activity]setback{}, recoveredAt: map[string]time.Duration{}},
		deafness: deafness{
			gripped: map[int64]grip{}, missing: map[activity]*missingWatch{}, watched: map[activity]bool{}, disturbedAt: map[string]time.Duration{},
		},
	}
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
	case e.Lease != nil:
		s.applyLease(e.Lease)
	case e.Rival != nil:
		s.applyRival(e.Rival)
	case e.Closed != nil:
		s.applyClosed(e.Closed)
	case e.Abandoned != nil:
		s.applyClosed(e.Abandoned)
	case e.Outcome != nil:
		s.applyOutcome(e.Outcome)
	case e.Census != nil:
		s.silentAt = s.Now
	case e.Fault != nil:
		s.applyFault(e.Fault)
	case e.Process != nil:
		s.applyProcess(e.Process)
	case e.Pause != nil:
		s.disturb("")
	case e.Cycled:
		for _, life := range s.processes {
			life.Cycles++
		}
	case e.Outside != nil:
		s.outside = append(s.OutsideBefore(e.Outside), e.Outside)
	case e.Memory != nil:
		life := s.process(e.Memory.Process)
		life.Memory = append(life.Memory, e.Memory)
	case e.Sample != nil:
		process := s.process(e.Sample.Process)
		process.Samples = append(process.Samples, TimedSample{e.Sample, s.hits, process.Cycles})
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
			isRushed := t.Former && !t.wasReleased
			if *t = (Tenancy{Member: true, Joins: t.Joins + 1}); isRushed {
				t.RushedAt = s.Now
			}
			s.memberships++
			maps.DeleteFunc(s.refusedWrites, func(written target, _ RefusedWrite) bool {
				return s.concerns(written.namespace, change.Namespace)
			})
		}
	case Deleting:
		t.DeletingSince = s.Now
	case Kept:
		t.DeletingSince = 0
	case Left, Deleted:
		t.DeletingSince = 0
		if t.Member {
			t.Member, t.Former, t.LeftAt = false, true, s.Now
			s.perturbed = true
		}
	}
}

// Tenant returns the standing of a namespace, and whether the scenario made it.
func (s *State) Tenant(namespace string) (Tenancy, bool) {
	if t := s.tenants[namespace]; t != nil {
		return *t, true
	}
	return Tenancy{}, false
}

// Request returns a request that is unanswered or, for a watch, open. Otherwise it returns nil.
func (s *State) Request(id int64) *Request { return s.requests[id] }

// Terminating returns the first of the namespaces that are being deleted, or "".
func (s *State) Terminating() (first string) {
	for namespace, t := range s.tenants {
		if t.DeletingSince != 0 && (first == "" || namespace < first) {
			first = namespace
		}
	}
	return first
}

// LastLeave is when the latest of the former tenants left, or 0 if there is none.
func (s *State) LastLeave() (at time.Duration) {
	for _, t := range s.tenants {
		if t.Former {
			at = max(at, t.LeftAt)
		}
	}
	return at
}

// Memberships counts the joins so far.
func (s *State) Memberships() int { return s.memberships }

// Perturbed reports whether a fault has hit, a process has been killed or a tenant has left.
func (s *State) Perturbed() bool { return s.perturbed }

// scope is the namespace if the scenario made it, and otherwise "": such traffic serves all tenants.
func (s *State) scope(namespace string) string {
	if s.tenants[namespace] == nil {
		return ""
	}
	return namespace
}
