package check

import (
	"fmt"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

// This file writes work as the runner records it: what the harness did, what a step asked for, and what a look saw.

// moment is the time by which a look falls just after a deadline.
const moment = time.Millisecond

// work is a piece of work in a script. It has one input in the tenant, and a Secret of its own for a result.
type work struct {
	s     *script
	id    history.WorkID
	terms history.Terms
}

func (s *script) give(namespace, probe string, options ...func(*history.Terms)) *work {
	w := &work{s: s, id: history.WorkID(len(s.works) + 1)}
	w.terms = history.Terms{
		Namespace: namespace, Probe: probe, Name: fmt.Sprint("work-", w.id), Resource: "secrets", Inputs: 1,
		Shape: history.Shape{InTenant: true, Apart: true},
	}
	for _, change := range options {
		change(&w.terms)
	}
	s.works = append(s.works, w)
	s.add(history.Event{Work: &history.Work{ID: w.id, Change: history.WorkGiven, Terms: &w.terms}})
	return w
}

func goneAfterLeave(t *history.Terms)  { t.GoneAfterLeave = true }
func goneAfterDelete(t *history.Terms) { t.GoneAfterDelete = true }

// expect has a step ask for the result of this work alone.
func (w *work) expect(e history.Expect) *work {
	e.Namespace, e.Fresh, e.OnlyFresh = w.terms.Namespace, []history.WorkID{w.id}, true
	w.s.add(history.Event{Expect: &e})
	return w
}

func (w *work) expectDone() *work {
	return w.expect(history.Expect{That: history.ResultsDone, Within: served})
}

func (w *work) see(sight history.Sight) {
	sight.Work, sight.Namespace, sight.Began, sight.Want, sight.WantGone = w.id, w.terms.Namespace, w.s.now, "it", "it gone"
	w.s.add(history.Event{Sight: &sight})
}

func (w *work) seeDone() {
	w.see(history.Sight{Done: true, Saw: "it", Object: history.Object{Namespace: w.terms.Namespace, Name: w.terms.Name, UID: w.terms.Name}})
}

func (w *work) seeGone() { w.see(history.Sight{Gone: true, Saw: "nothing"}) }

func (w *work) withdraw() {
	w.s.add(history.Event{Work: &history.Work{ID: w.id, Change: history.WorkWithdrawn}})
	w.s.add(history.Event{Work: &history.Work{ID: w.id, Change: history.InputsDeleted, OwnsInputs: true}})
}

// finish gives fresh work and sees it done, which takes a second in all.
func (s *script) finish(namespace, probe string, options ...func(*history.Terms)) *work {
	s.wait(time.Second - moment)
	w := s.give(namespace, probe, options...).expectDone()
	s.wait(moment)
	w.seeDone()
	return w
}

func (s *script) serve(namespace string) { s.finish(namespace, "echo") }

// neverServe gives each probe fresh work, and sees it still undone after the deadline.
func (s *script) neverServe(namespace string, probes ...string) {
	var given []*work
	for _, probe := range probes {
		given = append(given, s.give(namespace, probe).expectDone())
	}
	s.wait(served + moment)
	for _, w := range given {
		w.seeGone()
	}
}

func leavesUnserved(s *script) { s.neverServe("team-a", "echo") }

// servesWitness gives work only to see whether the subject is alive.
func servesWitness(isDone bool) func(*script) {
	return func(s *script) {
		s.join("witness")
		w := s.give("witness", "echo").expect(history.Expect{That: history.ResultsDone, Within: served, Witness: true})
		if isDone {
			w.seeDone()
			return
		}
		s.wait(served + moment)
		w.seeGone()
	}
}

// seesOldResults asks again for the latest work, and gives none.
func seesOldResults(s *script) {
	s.wait(time.Second)
	w := s.works[len(s.works)-1]
	s.add(history.Event{Expect: &history.Expect{Namespace: w.terms.Namespace, That: history.ResultsDone, Within: served}})
	w.seeDone()
}

// offers gives work to a namespace that is no member, and looks at the result after the quiet time. It takes a second.
func offers(namespace, probe string, look func(*work)) func(*script) {
	return func(s *script) {
		s.wait(time.Second - quiet)
		w := s.give(namespace, probe).expect(history.Expect{That: history.FreshIgnored, For: quiet})
		s.wait(quiet)
		look(w)
		w.withdraw()
	}
}

func ignoresWork(namespace string) func(*script) { return offers(namespace, "echo", (*work).seeGone) }

// looksAgain has a member's work done, and looks at the result a second later.
func looksAgain(look func(*work)) func(*script) {
	return func(s *script) {
		s.join("team-a")
		w := s.finish("team-a", "echo")
		s.wait(time.Second)
		look(w)
	}
}

// latestDeadline is as far as faults can move a release deadline.
const latestDeadline = served + released

// afterLeave looks at a result that must go with its tenant, when every deadline for that has passed.
func afterLeave(probe string, meanwhile func(*script), look func(*work)) func(*script) {
	return func(s *script) {
		s.join("team-a")
		w := s.finish("team-a", probe, goneAfterLeave)
		s.leave("team-a")
		meanwhile(s)
		s.add(history.Event{Expect: &history.Expect{Namespace: "team-a", That: history.ResultsGone}})
		s.wait(latestDeadline + moment)
		look(w)
	}
}

// afterDelete looks at a result that must go with its input, when the deadline for that has passed.
func afterDelete(look func(*work)) func(*script) {
	return func(s *script) {
		s.join("team-a")
		w := s.finish("team-a", "echo", goneAfterDelete)
		w.withdraw()
		s.wait(released + moment)
		look(w)
	}
}

// stale has a result stay after its tenant has left.
func stale(probe string, meanwhile func(*script)) func(*script) {
	return afterLeave(probe, meanwhile, (*work).seeDone)
}
