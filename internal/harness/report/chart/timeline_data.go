package chart

import (
	"cmp"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
)

// span is a stretch of a history.
type span struct{ from, to time.Duration }

func instant(at time.Duration) span { return span{at, at} }

// timelineData is the judged part of a history, sorted by what each event is about.
type timelineData struct {
	end       time.Duration
	steps     []step
	lanes     []*lane
	cluster   *lane
	faults    []*fault
	processes []processEvent

	byNamespace map[string]*lane
	// requests maps a request's ID to its lane.
	requests    map[int64]*lane
	openWatches map[int64]*watch
	faultByName map[string]*fault
}

type step struct {
	history.Step
	at time.Duration
}

type processEvent struct {
	history.ProcessNews
	at time.Duration
}

// lane is what happened in a namespace, or cluster-wide.
type lane struct {
	name                   string
	member, terminating    period
	watches                []*watch
	requests, errors, hits []span
	met, unmet             []span
}

type watch struct {
	span
	process, resource string
	pieces            []piece
}

type fault struct {
	name, effect, namespace string
	armed                   period
	hits                    []span
}

// period is a state that comes and goes.
type period struct {
	spans []span
	on    bool
}

// begin lets the state last until end, unless stop is called.
func (p *period) begin(at, end time.Duration) {
	if !p.on {
		p.spans, p.on = append(p.spans, span{at, end}), true
	}
}

func (p *period) stop(at time.Duration) {
	if p.on {
		p.spans[len(p.spans)-1].to, p.on = at, false
	}
}

func readTimelineData(h *history.History) *timelineData {
	s := &timelineData{
		end: judgedUntil(h), cluster: &lane{name: "cluster-wide"},
		byNamespace: map[string]*lane{}, requests: map[int64]*lane{}, openWatches: map[int64]*watch{}, faultByName: map[string]*fault{},
	}
	for i := range h.Events {
		if e := &h.Events[i]; e.At <= s.end {
			s.read(e)
		}
	}
	for _, o := range model.Decisions(h) {
		// An obligation without work was read from an outcome event, which has its dot already.
		if l := s.lane(o.Namespace); o.Work != 0 && o.Status == model.Met && o.IsEvidence {
			l.met = append(l.met, instant(o.At))
		} else if o.Work != 0 && o.Status == model.Breached {
			l.unmet = append(l.unmet, instant(o.At))
		}
	}
	slices.SortStableFunc(s.steps, func(a, b step) int { return cmp.Compare(a.at, b.at) })
	return s
}

// judgedUntil returns the end of the judged part. For a history that was cut short before it had an end, that is its
// last event.
func judgedUntil(h *history.History) time.Duration {
	if h.End > 0 || len(h.Events) == 0 {
		return max(h.End, 1)
	}
	return max(h.Events[len(h.Events)-1].At, 1)
}

func (s *timelineData) lane(namespace string) *lane {
	if namespace == "" {
		return s.cluster
	}
	l := s.byNamespace[namespace]
	if l == nil {
		l = &lane{name: namespace}
		s.byNamespace[namespace], s.lanes = l, append(s.lanes, l)
	}
	return l
}

func (s *timelineData) read(e *history.Event) {
	switch {
	case e.Step != nil:
		s.steps = append(s.steps, step{*e.Step, e.At})
	case e.Tenant != nil:
		s.readTenant(e.At, e.Tenant)
	case e.Request != nil:
		s.readRequest(e.At, e.Request)
	case e.Response != nil:
		if l, status := s.requests[e.Response.Request], e.Response.Status; l != nil && isFailure(status) {
			l.errors = append(l.errors, instant(e.At))
		}
	case e.Closed != nil:
		if w := s.openWatches[e.Closed.Request]; w != nil {
			w.to = e.At
			delete(s.openWatches, e.Closed.Request)
		}
	case e.Fault != nil:
		s.readFault(e.At, e.Fault)
	case e.Outcome != nil:
		if l := s.lane(e.Outcome.Namespace); e.Outcome.Met {
			l.met = append(l.met, instant(e.At))
		} else {
			l.unmet = append(l.unmet, instant(e.At))
		}
	case e.Process != nil:
		s.processes = append(s.processes, processEvent{*e.Process, e.At})
	}
}

// isFailure reports whether a status is drawn as an error. "Not found" and "conflict" are not, since a healthy
// controller gets them all the time.
func isFailure(status int) bool {
	return status == 0 || status >= 400 && status != 404 && status != 409
}

func (s *timelineData) readTenant(at time.Duration, t *history.Tenant) {
	l := s.lane(t.Namespace)
	switch t.Change {
	case history.Joined:
		l.member.begin(at, s.end)
	case history.Left:
		l.member.stop(at)
	case history.Deleting:
		l.terminating.begin(at, s.end)
	case history.Kept:
		l.terminating.stop(at)
	case history.Deleted:
		l.member.stop(at)
		l.terminating.stop(at)
	}
}

func (s *timelineData) readRequest(at time.Duration, r *history.Request) {
	l := s.lane(r.Namespace)
	s.requests[r.ID] = l
	l.requests = append(l.requests, instant(at))
	if r.IsWatch() {
		w := &watch{span: span{at, s.end}, process: r.Process, resource: r.GroupResource()}
		s.openWatches[r.ID], l.watches = w, append(l.watches, w)
	}
}

func (s *timelineData) readFault(at time.Duration, news *history.Fault) {
	f := s.faultByName[news.Name]
	if f == nil {
		f = &fault{name: news.Name, effect: news.Effect, namespace: news.Namespace}
		s.faultByName[news.Name], s.faults = f, append(s.faults, f)
	}
	switch news.Phase {
	case history.Armed:
		f.armed.begin(at, s.end)
	case history.Ended:
		f.armed.stop(at)
	case history.Hit:
		f.hits = append(f.hits, instant(at))
		if l := s.requests[news.Request]; l != nil {
			l.hits = append(l.hits, instant(at))
		}
	}
}
