package model

import (
	"maps"
	"strings"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/threshold"
)

// WatchHealth says from when the subject has been getting a namespace's events. Only from then on does its silence mean
// that it ignores the namespace.
type WatchHealth struct {
	// Since may lie ahead, and then comes nearer as the subject recovers.
	Since time.Duration
	// Unrecoverable means that waiting will not help: a fault lasts until it is healed, a watch never came back,
	// or the processes that run now have not been seen to serve anyone.
	Unrecoverable bool
}

// Covers reports whether the subject has been getting events since that time.
func (h WatchHealth) Covers(from time.Duration) bool { return !h.Unrecoverable && h.Since <= from }

// watchTracker follows the requests and watches through which faults keep events from the subject.
type watchTracker struct {
	// held has the requests and watches on which a fault is still at work.
	held    map[int64]heldRequest
	missing map[activity]*missingWatch
	// watched holds what has ever been watched. It is true for what was watched before any tenant joined.
	watched map[activity]bool
	// disturbedAt is when events were last held up, for each tenant and under "" for all.
	disturbedAt map[string]time.Duration
}

type heldRequest struct {
	fault *FaultState
	since time.Duration
}

// missingWatch stands for identical watches that a fault has ended or refused.
type missingWatch struct {
	first, since time.Duration
	count        int
	// grace is how long it is waited for if a correct subject may do without it. It is 0 if it must come back.
	grace time.Duration
}

// WatchHealth says from when the subject has been getting the events of a namespace.
func (s *State) WatchHealth(namespace string) WatchHealth {
	h := WatchHealth{Since: max(s.health.disturbedAt[""], s.health.disturbedAt[namespace]), Unrecoverable: !s.HasServed()}
	owed := func(since time.Duration) {
		h.Since = max(h.Since, since+s.limits.Served)
		h.Unrecoverable = h.Unrecoverable || s.Now >= since+s.limits.Served
	}
	own, _ := s.ActiveFaults(namespace)
	for _, fault := range own {
		h.Unrecoverable = h.Unrecoverable || !fault.EndsByItself
	}
	for id, g := range s.health.held {
		// A request that is held for any tenant may be holding the only worker.
		if g.fault.Holds || s.concerns(s.requests[id].Namespace, namespace) {
			owed(g.since)
			h.Unrecoverable = h.Unrecoverable || g.fault.Active && !g.fault.EndsByItself
		}
	}
	for a, m := range s.health.missing {
		switch {
		case !s.concerns(a.namespace, namespace):
		case m.grace == 0:
			owed(m.since)
		default:
			// A back-off is about as long as the trouble so far, and may be twice that.
			h.Since = max(h.Since, m.since+m.grace+min(2*(m.since-m.first), s.limits.Released))
		}
	}
	return h
}

// Concerns reports whether a request is for that tenant, or may be, since it is in no tenant's namespace.
func (s *State) Concerns(r *history.Request, namespace string) bool {
	return s.concerns(r.Namespace, namespace)
}

// concerns reports whether something in one namespace can bear on a tenant: it is in that tenant, or outside all tenants.
func (s *State) concerns(requestNamespace, namespace string) bool {
	scope := s.scope(requestNamespace)
	return scope == "" || scope == namespace
}

func (s *State) markDisturbed(namespace string) { s.health.disturbedAt[s.scope(namespace)] = s.Now }

func (s *State) holdRequest(r *history.Request, fault *FaultState) {
	s.markDisturbed(r.Namespace)
	s.health.held[r.ID] = heldRequest{fault, s.Now}
}

func (s *State) releaseRequest(r *history.Request) {
	delete(s.health.held, r.ID)
	s.markDisturbed(r.Namespace)
}

// followAnswer takes in the answer to a request, before the state forgets that request.
func (s *State) followAnswer(r *history.Request, response *history.Response) {
	g, isHeld := s.health.held[r.ID]
	if isHeld && response.Injected {
		g.fault.Refusals++
	}
	isStillSilenced := isHeld && r.IsWatch() && (!g.fault.Holds || g.fault.Silences && g.fault.Active)
	if isHeld && !isStillSilenced {
		s.releaseRequest(r)
	}
	a, accepted := activityOf(r), response.Status == statusOK
	_, wasWatched := s.health.watched[a]
	switch {
	case r.Verb != "list" && !r.IsWatch(), isHeld && g.fault.Kills, isStillSilenced && !response.Injected:
	case response.Injected:
		if r.IsWatch() || !s.isWatching(a) {
			s.watchIsMissing(r, 0)
		}
	case accepted && r.IsWatch():
		s.health.watched[a] = s.health.watched[a] || s.memberships == 0
		s.watchIsBack(a)
	case accepted && !wasWatched:
		s.watchIsBack(a)
	}
}

func (s *State) isWatching(a activity) bool {
	for id, w := range s.watches[a.namespace] {
		if _, isHeld := s.health.held[id]; w.Established && !isHeld && activityOf(w.Request) == a {
			return true
		}
	}
	return false
}

// followEnd is for a request that its caller gave up on, and for the end of a watch.
func (s *State) followEnd(r *history.Request, wasEstablished bool) {
	g, isHeld := s.health.held[r.ID]
	if !isHeld {
		return
	}
	s.releaseRequest(r)
	if wasEstablished && g.fault.Cuts {
		s.watchIsMissing(r, 1)
	}
}

// watchIsMissing notes that a watch is not there. cut is 1 if an open one was ended, and 0 for a failed attempt to open one.
func (s *State) watchIsMissing(r *history.Request, cut int) {
	a := activityOf(r)
	m := s.health.missing[a]
	if m == nil || cut > 0 && m.grace > 0 && s.Now > m.since+m.grace {
		m = &missingWatch{first: s.Now}
		s.health.missing[a] = m
	}
	m.since, m.count = s.Now, max(m.count+cut, 1)
	switch standing, wasWatched := s.health.watched[a]; {
	case s.isAboutATenant(r), !wasWatched && !r.IsWatch():
		m.grace = threshold.WatchRetryGrace
	case !standing:
		// It may have been opened for a tenant, and rightly end with that one.
		m.grace = s.limits.Released
	default:
		m.grace = 0
	}
}

func (s *State) watchIsBack(a activity) {
	m := s.health.missing[a]
	if m == nil {
		return
	}
	s.markDisturbed(a.namespace)
	if m.count, m.grace = m.count-1, threshold.WatchRetryGrace; m.count == 0 {
		delete(s.health.missing, a)
	}
}

func (s *State) isAboutATenant(r *history.Request) bool {
	words := strings.FieldsFunc(r.Namespace+","+r.Name+","+r.Selector, func(c rune) bool { return strings.ContainsRune(",=() ", c) })
	for _, word := range words {
		if s.scope(word) != "" {
			return true
		}
	}
	return false
}

// endStall lets the watches that a stall has silenced get events again.
func (s *State) endStall(fault *FaultState) {
	for id, g := range s.health.held {
		if r := s.requests[id]; g.fault == fault && fault.Stalls() {
			s.releaseRequest(r)
			s.watchIsBack(activityOf(r))
		}
	}
}

// forgetMissing is for a process that was killed. Its successor shows that it gets events by serving someone.
func (s *State) forgetMissing(process string) {
	maps.DeleteFunc(s.health.missing, func(a activity, _ *missingWatch) bool { return a.process == process })
	maps.DeleteFunc(s.health.held, func(id int64, g heldRequest) bool { return s.requests[id].Process == process && !g.fault.Kills })
}
