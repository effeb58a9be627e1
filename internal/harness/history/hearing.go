package history

import (
	"maps"
	"net/http"
	"strings"
	"time"
)

// retryGrace is how long a watch that need not come back is given to. client-go first backs off for up to 1.6 s.
const retryGrace = 2 * time.Second

// Hearing says from when a subject's silence means that it ignores a namespace, and not that it cannot hear.
type Hearing struct {
	// Since may lie ahead, and then comes nearer as the subject recovers.
	Since time.Duration
	// Hopeless means that waiting will not help: a fault lasts until it is healed, a watch never came back,
	// or the processes that run now have not been seen to serve anyone.
	Hopeless bool
}

// Covers reports whether the subject has been able to hear since that time.
func (h Hearing) Covers(from time.Duration) bool { return !h.Hopeless && h.Since <= from }

// deafness tracks what faults keep from the subject.
type deafness struct {
	// gripped holds the requests and watches on which a fault is still at work.
	gripped map[int64]grip
	missing map[activity]*missingWatch
	// watched holds what has ever been watched, and is true of what was so before any tenant joined.
	watched map[activity]bool
	// disturbedAt is keyed by scope.
	disturbedAt map[string]time.Duration
}

type grip struct {
	fault *FaultState
	since time.Duration
}

// missingWatch stands for identical watches that a fault has ended or refused.
type missingWatch struct {
	first, since time.Duration
	count        int
	// grace is how long it is waited for where a correct subject may do without it, and 0 where it is owed.
	grace time.Duration
}

// Hearing returns the subject's hearing of a namespace.
func (s *State) Hearing(namespace string) Hearing {
	h := Hearing{Since: max(s.deafness.disturbedAt[""], s.deafness.disturbedAt[namespace]), Hopeless: !s.HasServed()}
	owed := func(since time.Duration) {
		h.Since = max(h.Since, since+s.limits.Served)
		h.Hopeless = h.Hopeless || s.Now >= since+s.limits.Served
	}
	own, _ := s.ActiveFaults(namespace)
	for _, fault := range own {
		h.Hopeless = h.Hopeless || !fault.EndsByItself
	}
	for id, g := range s.deafness.gripped {
		// A request that is held for any tenant may be holding the only worker.
		if g.fault.Holds || s.concerns(s.requests[id].Namespace, namespace) {
			owed(g.since)
			h.Hopeless = h.Hopeless || g.fault.Active && !g.fault.EndsByItself
		}
	}
	for a, m := range s.deafness.missing {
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
func (s *State) Concerns(r *Request, namespace string) bool {
	return s.concerns(r.Namespace, namespace)
}

func (s *State) concerns(requestNamespace, namespace string) bool {
	scope := s.scope(requestNamespace)
	return scope == "" || scope == namespace
}

func (s *State) disturb(namespace string) { s.deafness.disturbedAt[s.scope(namespace)] = s.Now }

func (s *State) grip(r *Request, fault *FaultState) {
	s.disturb(r.Namespace)
	s.deafness.gripped[r.ID] = grip{fault, s.Now}
}

func (s *State) letGo(r *Request) {
	delete(s.deafness.gripped, r.ID)
	s.disturb(r.Namespace)
}

// hearAnswer comes before the request is forgotten.
func (s *State) hearAnswer(r *Request, response *Response) {
	g, isGripped := s.deafness.gripped[r.ID]
	if isGripped && response.Injected {
		g.fault.Refusals++
	}
	stillDeaf := isGripped && r.IsWatch() && (!g.fault.Holds || g.fault.Silences && g.fault.Active)
	if isGripped && !stillDeaf {
		s.letGo(r)
	}
	a, accepted := activityOf(r), response.Status == http.StatusOK
	_, wasWatched := s.deafness.watched[a]
	switch {
	case r.Verb != "list" && !r.IsWatch(), isGripped && g.fault.Kills, stillDeaf && !response.Injected:
	case response.Injected:
		if r.IsWatch() || !s.isWatching(a) {
			s.miss(r, 0)
		}
	case accepted && r.IsWatch():
		s.deafness.watched[a] = s.deafness.watched[a] || s.memberships == 0
		s.regain(a)
	case accepted && !wasWatched:
		s.regain(a)
	}
}

func (s *State) isWatching(a activity) bool {
	for id, w := range s.watches[a.namespace] {
		if _, isGripped := s.deafness.gripped[id]; w.Established && !isGripped && activityOf(w.Request) == a {
			return true
		}
	}
	return false
}

// hearEnd is for a request that its caller gave up on, and for the end of a watch.
func (s *State) hearEnd(r *Request, wasEstablished bool) {
	g, isGripped := s.deafness.gripped[r.ID]
	if !isGripped {
		return
	}
	s.letGo(r)
	if wasEstablished && g.fault.Cuts {
		s.miss(r, 1)
	}
}

// miss notes that a watch is not there. A failed attempt to bring one back cuts no further one.
func (s *State) miss(r *Request, cut int) {
	a := activityOf(r)
	m := s.deafness.missing[a]
	if m == nil || cut > 0 && m.grace > 0 && s.Now > m.since+m.grace {
		m = &missingWatch{first: s.Now}
		s.deafness.missing[a] = m
	}
	m.since, m.count = s.Now, max(m.count+cut, 1)
	switch standing, wasWatched := s.deafness.watched[a]; {
	case s.isAboutATenant(r), !wasWatched && !r.IsWatch():
		m.grace = retryGrace
	case !standing:
		// It may have been opened for a tenant, and rightly end with that one.
		m.grace = s.limits.Released
	default:
		m.grace = 0
	}
}

func (s *State) regain(a activity) {
	m := s.deafness.missing[a]
	if m == nil {
		return
	}
	s.disturb(a.namespace)
	if m.count, m.grace = m.count-1, retryGrace; m.count == 0 {
		delete(s.deafness.missing, a)
	}
}

func (s *State) isAboutATenant(r *Request) bool {
	words := strings.FieldsFunc(r.Namespace+","+r.Name+","+r.Selector, func(c rune) bool { return strings.ContainsRune(",=() ", c) })
	for _, word := range words {
		if s.scope(word) != "" {
			return true
		}
	}
	return false
}

// unmute lets the watches that a stall has silenced hear again.
func (s *State) unmute(fault *FaultState) {
	for id, g := range s.deafness.gripped {
		if r := s.requests[id]; g.fault == fault && fault.Stalls() {
			s.letGo(r)
			s.regain(activityOf(r))
		}
	}
}

// forgetMissing is for a process that was killed. That its successor hears is shown by its serving someone.
func (s *State) forgetMissing(process string) {
	maps.DeleteFunc(s.deafness.missing, func(a activity, _ *missingWatch) bool { return a.process == process })
	maps.DeleteFunc(s.deafness.gripped, func(id int64, g grip) bool { return s.requests[id].Process == process && !g.fault.Kills })
}
