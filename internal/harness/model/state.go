// Package model works out what a history means: who is a member, who leads, what faults have kept the subject from
// doing, what it owes for the work that it was given, by when, and what is excused.
//
// It is a pure fold over the events, with no client and no clock. The runner asks it what to wait for, and the checks
// replay it, so the two cannot disagree.
package model

import (
	"maps"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

// State is what the events so far add up to.
type State struct {
	Now  time.Duration
	Step history.Step
	// Ledger has the obligations about work.
	Ledger *Ledger

	limits        history.Limits
	requests      map[int64]*history.Request
	watches       map[string]map[int64]*Watch
	tenants       map[string]*Tenancy
	faults        map[string]*FaultState
	processes     map[string]*ProcessState
	claims        map[leaseKey]Claim
	leaseVersions map[leaseKey]uint64
	locking       map[string]*locking
	helpers       []string

	retries       retries
	health        watchTracker
	refusedWrites map[target]RefusedWrite
	lastRequest   int64
	hits          int
	memberships   int
	perturbed     bool
	// start is as in the history, and installedAt is when a step ended it, or 0.
	start       history.Start
	installedAt time.Duration
	// provenAt is when the latest fresh work that got done was given, and silentAt when a wait last ended that a frozen
	// subject would have passed too. The end of a process resets both, and sets killedAt.
	provenAt, silentAt, killedAt time.Duration
	// lastRestart is when a process last started, ended, took a Lease, or had caught up from an old view.
	lastRestart time.Duration
	// leaderlessAt is the last time at which some process had no leader.
	leaderlessAt time.Duration
	// faultAt is when a fault last began, hit or ended.
	faultAt time.Duration
	// variedIn is the tenant that was last given an unusual input.
	variedIn string
	// outside holds the counts of the repeat under way.
	outside []*history.Outside
}

// Tenancy is the state of one of the scenario's namespaces.
type Tenancy struct {
	Member bool
	// Former is set from the end of a membership until the next one.
	Former bool
	// Joins counts memberships under this name.
	Joins  int
	LeftAt time.Duration
	// QuickRejoinAt is when it joined, if nothing had waited for its release. The subject may still act on the leave.
	QuickRejoinAt time.Duration
	// DeletingSince is zero unless the namespace is Terminating.
	DeletingSince time.Duration
	// PodsFail is set while its Pods crash or do not start. PodEndedAt is when one was last known to have failed for good.
	PodsFail   bool
	PodEndedAt time.Duration

	exists bool
	// isLeaving is set from when the harness begins a leave or a deletion until the next join, or until a webhook refuses it.
	isLeaving bool
	deletedAt time.Duration
	// releasedAt is when the harness first saw its traffic end after the leave, and releaseDue a step's own deadline for that.
	releasedAt, releaseDue time.Duration
	// heldUntil is when a stranger last let a deleted object go.
	heldUntil time.Duration
	// touchedAt is when the harness last did anything to it.
	touchedAt time.Duration
	// lastRequestAt and lag describe requests about it since the leave. lag is the longest that one came after any cause.
	lastRequestAt time.Duration
	lag           time.Duration
}

// TimedSample is a sample and the number of fault hits and of cycles before it.
type TimedSample struct {
	*history.Sample
	Hits, Cycles int
}

// NewState returns the state before the first event of a history.
func NewState(h *history.History) *State {
	s := &State{
		limits:        h.Limits,
		helpers:       h.Helpers,
		start:         h.Start,
		requests:      map[int64]*history.Request{},
		watches:       map[string]map[int64]*Watch{},
		tenants:       map[string]*Tenancy{},
		faults:        map[string]*FaultState{},
		processes:     map[string]*ProcessState{},
		claims:        map[leaseKey]Claim{},
		leaseVersions: map[leaseKey]uint64{},
		locking:       map[string]*locking{},
		refusedWrites: map[target]RefusedWrite{},
		retries:       retries{pending: map[activity]pendingRetry{}, recovered: map[string]recovery{}},
		health: watchTracker{
			held: map[int64]heldRequest{}, missing: map[activity]*missingWatch{}, watched: map[activity]bool{}, disturbedAt: map[string]time.Duration{},
		},
	}
	s.Ledger = newLedger(s)
	return s
}

// Apply takes in the next event.
func (s *State) Apply(e history.Event) {
	if s.Now = e.At; s.IsLeaderless() {
		s.leaderlessAt = s.Now
	}
	s.Ledger.causes.apply(s, e)
	defer s.Ledger.apply(e)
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
	case e.Applied != nil && e.Applied.Varied > 0:
		s.variedIn = e.Applied.Namespace
	case e.Stranger != nil && e.Stranger.LetsGo && s.tenants[e.Stranger.Namespace] != nil:
		s.tenants[e.Stranger.Namespace].heldUntil = s.Now
	case e.Pods != nil:
		s.applyPods(e.Pods)
	case e.Installing:
		s.installedAt = s.Now
	case e.Fault != nil:
		s.applyFault(e.Fault)
	case e.Process != nil:
		s.applyProcess(e.Process)
	case e.Pause != nil:
		s.markDisturbed("")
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

func (s *State) applyTenant(change *history.Tenant) {
	t := s.tenants[change.Namespace]
	if t == nil {
		t = &Tenancy{}
		s.tenants[change.Namespace] = t
	}
	if change.Change == history.ReleaseDue {
		t.releaseDue = s.Now + change.Within
		return
	}
	t.touchedAt = s.Now
	switch change.Change {
	case history.Created:
		t.exists = true
	case history.Leaving:
		t.isLeaving = true
	case history.Joined:
		if t.isLeaving = false; !t.Member {
			isQuickRejoin := t.Former && t.releasedAt == 0
			if *t = (Tenancy{Member: true, Joins: t.Joins + 1, exists: true}); isQuickRejoin {
				t.QuickRejoinAt = s.Now
			}
			s.memberships++
			maps.DeleteFunc(s.refusedWrites, func(written target, _ RefusedWrite) bool {
				return s.concerns(written.namespace, change.Namespace)
			})
		}
	case history.Deleting:
		t.DeletingSince = s.Now
	case history.Kept:
		t.DeletingSince, t.isLeaving = 0, false
	case history.Left, history.Deleted:
		if t.DeletingSince = 0; change.Change == history.Deleted {
			t.exists, t.deletedAt = false, s.Now
		}
		if t.Member {
			t.Member, t.Former, t.LeftAt = false, true, s.Now
			s.perturbed = true
		}
	}
}

func (s *State) applyPods(news *history.Pods) {
	t := s.tenants[news.Namespace]
	if t == nil {
		return
	}
	if news.Become != "" {
		t.PodsFail = news.Lasts
	}
	if news.EndedForGood {
		t.PodEndedAt = s.Now
	}
}

// Tenant returns the state of a namespace, and whether the scenario made it.
func (s *State) Tenant(namespace string) (Tenancy, bool) {
	if t := s.tenants[namespace]; t != nil {
		return *t, true
	}
	return Tenancy{}, false
}

// IsSettledMember reports whether the namespace is a member whose leave or deletion has not begun, and whose last leave
// the subject has had the time to act on.
func (s *State) IsSettledMember(namespace string) bool {
	t, _ := s.Tenant(namespace)
	return t.Member && !t.isLeaving && t.DeletingSince == 0 && t.QuickRejoinAt == 0
}

// Start is as in the history.
func (s *State) Start() history.Start { return s.start }

// LacksOptionalCRDs reports whether the subject has started without them, and no step has installed them yet.
func (s *State) LacksOptionalCRDs() bool {
	return s.start == history.NoOptionalCRDs && s.installedAt == 0
}

// Request returns a request that is unanswered or, for a watch, open. Otherwise it returns nil.
func (s *State) Request(id int64) *history.Request { return s.requests[id] }

// Terminating returns the first of the namespaces that are being deleted, or "".
func (s *State) Terminating() (first string) {
	for namespace, t := range s.tenants {
		if t.DeletingSince != 0 && (first == "" || namespace < first) {
			first = namespace
		}
	}
	return first
}

// VariedIn returns the tenant that was last given an unusual input, or "".
func (s *State) VariedIn() string { return s.variedIn }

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

// outsideTenants is the scope of cluster-wide traffic, and of that in a namespace which the scenario did not make.
const outsideTenants = ""

// scope returns the namespace if the scenario made it, and otherwise outsideTenants. Traffic there serves all tenants.
func (s *State) scope(namespace string) string {
	if s.tenants[namespace] == nil {
		return outsideTenants
	}
	return namespace
}

// OutsideBefore returns the earlier counts of the same repeat.
func (s *State) OutsideBefore(o *history.Outside) []*history.Outside {
	if n := len(s.outside); n > 0 && s.outside[n-1].Cycle == s.outside[n-1].Cycles || o.Cycle == 1 {
		return nil
	}
	return slices.Clip(s.outside)
}
