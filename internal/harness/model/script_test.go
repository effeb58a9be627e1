package model_test

import (
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
)

const (
	served   = 90 * time.Second
	released = 10 * time.Second
	quiet    = 500 * time.Millisecond
	// moment is the step by which a history falls just outside a limit.
	moment = time.Millisecond

	teamA, teamB = "team-a", "team-b"
)

// script writes a history, on a clock that moves only when it is told to. Each script starts with a running
// process and two members.
type script struct {
	history.History
	now      time.Duration
	requests int64
	works    map[history.WorkID]*piece
}

// piece is a piece of work in a script, as one namespace would hold its result.
type piece struct {
	s         *script
	id        history.WorkID
	terms     history.Terms
	namespace string
	edition   int64
}

func newScript() *script {
	s := &script{History: history.History{Limits: history.Limits{Served: served, Released: released, Quiet: quiet}}, works: map[history.WorkID]*piece{}}
	s.process(history.Started, history.Ready)
	s.wait(time.Second)
	s.tenant(teamA, history.Joined)
	s.tenant(teamB, history.Joined)
	s.wait(time.Second)
	return s
}

func (s *script) add(e history.Event) {
	e.At, s.End = s.now, s.now
	s.Events = append(s.Events, e)
}

func (s *script) wait(d time.Duration) { s.now += d }

func (s *script) state() *model.State {
	return model.Replay(&s.History, func(*model.State, history.Event) {})
}

func (s *script) process(facts ...history.ProcessFact) {
	for _, fact := range facts {
		s.add(history.Event{Process: &history.ProcessNews{Name: "manager", What: fact}})
	}
}

func (s *script) tenant(namespace string, changes ...history.Change) {
	for _, change := range changes {
		s.add(history.Event{Tenant: &history.Tenant{Namespace: namespace, Change: change}})
	}
}

func (s *script) leave(namespace string) { s.tenant(namespace, history.Leaving, history.Left) }

func (s *script) seeReleased(namespace string) {
	s.add(history.Event{Outcome: &history.Outcome{Of: history.TrafficEnded, Met: true, Namespace: namespace}})
}

func (s *script) send(verb, namespace, name string) int64 {
	s.requests++
	s.add(history.Event{Request: &history.Request{ID: s.requests, Process: "manager", Verb: verb, Resource: "secrets", Namespace: namespace, Name: name}})
	return s.requests
}

// write is one of the subject's that gets through.
func (s *script) write(verb, namespace, name string) {
	response := &history.Response{Request: s.send(verb, namespace, name), Status: 200}
	if verb == "create" {
		response.Created = name
	}
	s.add(history.Event{Response: response})
}

// failWrite has a fault with those traits refuse one write, and end.
func (s *script) failWrite(namespace string, traits history.Traits) {
	s.add(history.Event{Fault: &history.Fault{Name: "f", Phase: history.Armed, Traits: traits}})
	id := s.send("update", namespace, "other")
	s.add(history.Event{Fault: &history.Fault{Name: "f", Phase: history.Hit, Request: id}})
	s.add(history.Event{Response: &history.Response{Request: id, Status: 500, Injected: true}})
	s.add(history.Event{Fault: &history.Fault{Name: "f", Phase: history.Ended}})
}

// An option changes the terms of ordinary work, which has one input in the tenant and a Secret of its own for a result.
type option func(*history.Terms)

func goneAfterDelete(t *history.Terms) { t.GoneAfterDelete = true }
func goneAfterLeave(t *history.Terms)  { t.GoneAfterLeave = true }
func sharesResult(t *history.Terms)    { t.SharesResult = true }
func isURL(t *history.Terms)           { t.Resource = "" }
func isShared(t *history.Terms)        { t.Shape = history.Shape{Outside: true, Shared: true} }
func isOutside(t *history.Terms)       { t.Shape = history.Shape{Outside: true} }
func named(name string) option         { return func(t *history.Terms) { t.Name = name } }

func (s *script) give(namespace string, options ...option) *piece {
	p := &piece{s: s, id: history.WorkID(len(s.works) + 1), namespace: namespace}
	p.terms = history.Terms{
		Namespace: namespace, Probe: "echo", Name: "work-" + string(rune('a'+p.id)), Resource: "secrets", Inputs: 1,
		Shape: history.Shape{InTenant: true, Apart: true},
	}
	for _, change := range options {
		change(&p.terms)
	}
	s.works[p.id] = p
	s.add(history.Event{Work: &history.Work{ID: p.id, Change: history.WorkGiven, Terms: &p.terms}})
	if p.terms.Shared {
		p.change(history.WorkAdmitted)
	}
	return p
}

// finish gives work, has the subject do it, sees that, and lets a second pass.
func (s *script) finish(namespace string, options ...option) *piece {
	p := s.give(namespace, options...)
	s.wait(moment)
	s.write("create", namespace, p.terms.Name)
	s.expect(namespace, history.ResultsDone, p)
	s.wait(moment)
	p.seeDone()
	s.wait(time.Second)
	return p
}

func (s *script) expect(namespace string, that history.Expected, fresh ...*piece) {
	e := &history.Expect{Namespace: namespace, That: that, Within: served}
	for _, p := range fresh {
		e.Fresh, e.OnlyFresh = append(e.Fresh, p.id), true
	}
	if that == history.FreshIgnored {
		e.Within, e.For = 0, quiet
	}
	s.add(history.Event{Expect: e})
}

func (p *piece) in(namespace string) *piece {
	view := *p
	view.namespace = namespace
	return &view
}

func (p *piece) change(changes ...history.WorkChange) {
	for _, change := range changes {
		work := &history.Work{ID: p.id, Change: change, OwnsInputs: change == history.InputsDeleted}
		if change == history.ResultDeleted || change == history.ResultEdited {
			work.Namespace, work.UID = p.namespace, p.object().UID
		}
		if p.s.add(history.Event{Work: work}); change == history.InputUpdated {
			p.edition++
		}
	}
}

func (p *piece) withdraw() { p.change(history.WorkWithdrawn, history.InputsDeleted) }

func (p *piece) object() history.Object {
	if p.terms.Resource == "" {
		return history.Object{}
	}
	return history.Object{Namespace: p.namespace, Name: p.terms.Name, UID: p.namespace + "/" + p.terms.Name}
}

func (p *piece) sight(seen history.Sight) history.Sight {
	seen.Work, seen.Namespace, seen.Began, seen.Edition = p.id, p.namespace, p.s.now, p.edition
	return seen
}

func (p *piece) see(seen history.Sight) { p.s.add(history.Event{Sight: new(p.sight(seen))}) }
func (p *piece) seeDone()               { p.see(history.Sight{Done: true, Object: p.object()}) }
func (p *piece) seeGone()               { p.see(history.Sight{Gone: true}) }

// lose has the subject delete the result, and the harness see that.
func (p *piece) lose() {
	p.s.write("delete", p.namespace, p.terms.Name)
	p.seeGone()
}

// decided returns the script's obligations of a kind that have one of the statuses.
func (s *script) decided(must model.Kind, statuses ...model.Status) (found []model.Obligation) {
	for _, o := range model.Decisions(&s.History) {
		for _, status := range statuses {
			if o.Must == must && o.Status == status {
				found = append(found, o.Obligation)
			}
		}
	}
	return found
}
