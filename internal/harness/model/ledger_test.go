package model_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
)

func openIn(s *script, namespace string) (kinds []model.Kind) {
	for _, o := range s.state().Ledger.Open(namespace) {
		kinds = append(kinds, o.Must)
	}
	return kinds
}

func TestAResultIsLateOnlyInALookThatBeganAfterItsDeadline(t *testing.T) {
	g, s := NewWithT(t), newScript()
	p := s.give(teamA)
	s.expect(teamA, history.ResultsDone)
	s.wait(served)
	slow := p.sight(history.Sight{Gone: true})
	s.wait(time.Minute)
	s.add(history.Event{Sight: &slow})
	g.Expect(openIn(s, teamA)).To(ConsistOf(model.Appear))
	p.seeGone()
	g.Expect(openIn(s, teamA)).To(BeEmpty())
	g.Expect(s.decided(model.Appear, model.Breached)).To(ConsistOf(HaveField("Describe()", "the result of echo must appear in team-a, from 2.0s, due at 92.0s")))
}

func TestAStepWaitsForItsOwnAndForSharedWork(t *testing.T) {
	g, s := NewWithT(t), newScript()
	own, shared := s.give(teamA), s.give(teamB, isShared)
	s.give(teamB)
	s.give(teamA).withdraw()
	s.give(teamB, isOutside)
	s.give(teamA, func(t *history.Terms) { t.Probe = "route" })
	s.add(history.Event{Expect: &history.Expect{Namespace: teamA, That: history.ResultsDone, Probes: []string{"echo"}, Within: served}})
	g.Expect(s.state().Ledger.Open(teamA)).To(HaveExactElements(HaveField("Work", own.id), HaveField("Work", shared.id)))
}

func TestAResultThatMustLastIsBreachedAtOnceAndMetOnlyAtTheEnd(t *testing.T) {
	for _, goes := range []bool{false, true} {
		g, s := NewWithT(t), newScript()
		p := s.finish(teamA)
		s.add(history.Event{Expect: &history.Expect{Namespace: teamA, That: history.ResultsDone, For: time.Minute}})
		p.see(history.Sight{Done: !goes, Object: p.object()})
		g.Expect(s.decided(model.Appear, model.Breached)).To(HaveLen(either(goes, 1, 0)))
		g.Expect(openIn(s, teamA)).To(either(goes, Not(ContainElement(model.Appear)), ContainElement(model.Appear)))
		s.wait(time.Minute)
		p.seeDone()
		g.Expect(openIn(s, teamA)).To(ConsistOf(model.Stay))
	}
}

func TestWhatMustVanish(t *testing.T) {
	deleteNamespace := func(p *piece) {
		p.s.tenant(teamA, history.Leaving, history.Deleting, history.Deleted)
		p.change(history.InputsPurged)
	}
	leave := func(p *piece) {
		p.s.leave(teamA)
		p.s.expect(teamA, history.ResultsGone)
	}
	mayBeOld := func(t *history.Terms) { t.MayBeOld = true }
	for name, c := range map[string]struct {
		promises []option
		act      func(*piece)
		isOwed   bool
	}{
		"with its input":                    {[]option{goneAfterDelete}, (*piece).withdraw, true},
		"not without the promise":           {[]option{goneAfterLeave}, (*piece).withdraw, false},
		"not if other work has that result": {[]option{goneAfterDelete, mayBeOld}, (*piece).withdraw, false},
		"not while the deletion is refused": {[]option{goneAfterDelete}, func(p *piece) { p.change(history.WorkWithdrawn) }, false},
		"with the membership":               {[]option{goneAfterLeave}, leave, true},
		"not without that promise":          {[]option{goneAfterDelete}, leave, false},
		"with a member's namespace":         {[]option{goneAfterDelete, isURL}, deleteNamespace, true},
		"not with that of a former tenant":  {[]option{goneAfterDelete, isURL}, func(p *piece) { leave(p); p.s.wait(moment); deleteNamespace(p) }, false},
		"with its input while Terminating": {[]option{goneAfterDelete, isURL}, func(p *piece) {
			p.s.tenant(teamA, history.Leaving, history.Deleting)
			p.withdraw()
			p.s.tenant(teamA, history.Deleted)
		}, true},
		"from a withdrawal in mid-leave":       {[]option{goneAfterLeave}, func(p *piece) { p.s.tenant(teamA, history.Leaving); p.withdraw() }, true},
		"when a former tenant's input is gone": {[]option{goneAfterLeave}, func(p *piece) { p.s.leave(teamA); p.withdraw() }, true},
	} {
		s := newScript()
		p := s.finish(teamA, c.promises...)
		c.act(p)
		s.wait(released)
		p.seeDone()
		NewWithT(t).Expect(s.decided(model.Vanish, model.Breached)).To(BeEmpty(), name)
		s.wait(moment)
		p.seeDone()
		NewWithT(t).Expect(s.decided(model.Vanish, model.Breached)).To(HaveLen(either(c.isOwed, 1, 0)), name)
	}
}

func TestAResultThatWentWithItsNamespaceShowsNothingOfTheSubject(t *testing.T) {
	for _, result := range []option{isURL, goneAfterLeave} {
		s := newScript()
		p := s.finish(teamA, goneAfterLeave, result)
		s.tenant(teamA, history.Deleted)
		p.change(history.InputsPurged)
		p.seeGone()
		NewWithT(t).Expect(s.decided(model.Vanish, model.Met)).To(ConsistOf(HaveField("IsEvidence", p.terms.Resource == "")))
	}
}

func TestEveryMembersCopyFollowsASharedInput(t *testing.T) {
	g, s := NewWithT(t), newScript()
	p := s.finish(teamA, isShared, goneAfterDelete)
	p.in(teamB).seeDone()
	g.Expect(openIn(s, teamB)).To(ConsistOf(model.Stay))
	p.withdraw()
	g.Expect(openIn(s, teamB)).To(ConsistOf(model.Vanish))
}

func TestWhichResultsOfOthersANonMemberMustNotHold(t *testing.T) {
	g, s := NewWithT(t), newScript()
	s.tenant("outsider", history.Created)
	before := s.give(teamB)
	s.leave(teamA)
	s.wait(moment)
	s.seeReleased(teamA)
	after, shared := s.give(teamB), s.give(teamB, isShared, goneAfterLeave)
	s.give(teamB, named("common"))
	s.give(teamB, named("common"))
	s.expect(teamA, history.NoCopies)
	s.expect("outsider", history.NoCopies)
	owed := func(p *piece, must model.Kind) OmegaMatcher {
		return And(HaveField("Work", p.id), HaveField("Must", must))
	}
	g.Expect(s.state().Ledger.Open(teamA)).To(ConsistOf(owed(after, model.StayAbsent), owed(shared, model.Vanish)))
	g.Expect(s.state().Ledger.Open("outsider")).To(ConsistOf(owed(before, model.StayAbsent), owed(after, model.StayAbsent), owed(shared, model.StayAbsent)))
}

func TestADeadlineSaysWhatMovedIt(t *testing.T) {
	for moved, c := range map[string]struct {
		by      time.Duration
		trouble func(*script)
	}{
		"": {0, func(s *script) { s.failWrite(teamB, history.Traits{Fails: true}) }},
		"the retry of a write to secrets by manager": {time.Minute, func(s *script) {
			s.failWrite(teamA, history.Traits{Fails: true})
			s.wait(time.Minute)
			s.write("update", teamA, "other")
		}},
		"the wait for the retry of a write to secrets by manager": {served, func(s *script) {
			s.wait(time.Minute)
			s.failWrite(teamA, history.Traits{Fails: true})
		}},
		"manager being ready again": {time.Second, func(s *script) {
			s.process(history.Killed, history.Started)
			s.wait(time.Second)
			s.process(history.Ready)
		}},
	} {
		s := newScript()
		p := s.finish(teamA, goneAfterDelete)
		p.withdraw()
		want := model.Deadline{At: s.now + c.by + released, MovedBy: moved}
		c.trouble(s)
		s.wait(time.Hour)
		p.seeDone()
		NewWithT(t).Expect(s.decided(model.Vanish, model.Breached)).To(ConsistOf(HaveField("Due", want)))
	}
}

func TestTheTimeToServeStartsWithANewLeaderAndAtMostDoubles(t *testing.T) {
	for leaderless, moved := range map[time.Duration]time.Duration{time.Minute: time.Minute, time.Hour: served} {
		s := newScript()
		lead := func() {
			s.requests++
			s.add(history.Event{Request: &history.Request{ID: s.requests, Process: "manager", Verb: "update", Group: "coordination.k8s.io", Resource: "leases", Namespace: "system", Name: "lock"}})
			s.add(history.Event{Lease: &history.Lease{Request: s.requests, Holder: "me"}})
		}
		lead()
		s.process(history.Killed, history.Started, history.Ready)
		p := s.give(teamA)
		s.expect(teamA, history.ResultsDone)
		want := model.Deadline{At: s.now + moved + served, MovedBy: "the wait for a new leader"}
		s.wait(leaderless)
		lead()
		s.wait(2 * served)
		p.seeGone()
		NewWithT(t).Expect(s.decided(model.Appear, model.Breached)).To(ConsistOf(HaveField("Due", want)))
	}
}

func TestOnlyFreshWorkAfterASilenceShowsTheSubjectAlive(t *testing.T) {
	g, s := NewWithT(t), newScript()
	s.finish(teamA, func(t *history.Terms) { t.MayBeOld = true })
	g.Expect(s.state().IsKnownAlive()).To(BeFalse(), "an old result could have passed for it")
	s.finish(teamA)
	g.Expect(s.state().IsKnownAlive()).To(BeTrue())

	s.leave(teamB)
	offer := s.give(teamB)
	s.expect(teamB, history.FreshIgnored, offer)
	s.wait(quiet)
	offer.seeGone()
	g.Expect(s.state().IsKnownAlive()).To(BeFalse())

	early := s.give(teamA)
	s.wait(moment)
	s.process(history.Killed, history.Started, history.Ready)
	s.expect(teamA, history.ResultsDone, early)
	early.seeDone()
	g.Expect(s.state().IsKnownAlive()).To(BeFalse(), "the process that was killed may have done it")
	s.finish(teamA)
	g.Expect(s.state().IsKnownAlive()).To(BeTrue())
}

func TestALossNamesTheProcessThatDeletedTheResultAndWhen(t *testing.T) {
	s := newScript()
	p := s.finish(teamA)
	s.write("delete", teamA, "another")
	s.wait(time.Second)
	s.write("delete", teamA, p.terms.Name)
	s.write("create", teamA, p.terms.Name)
	s.wait(time.Minute)
	p.see(history.Sight{Done: true, Object: history.Object{Namespace: teamA, Name: p.terms.Name, UID: "new"}})
	NewWithT(t).Expect(s.decided(model.Stay, model.Breached)).To(ConsistOf(And(
		HaveField("Process", "manager"), HaveField("Waited", 2*time.Second), HaveField("Saw", "another in its place after a delete from manager"))))
}

func TestALookThatBeganBeforeAnUpdateStartsNoObligation(t *testing.T) {
	s := newScript()
	p := s.finish(teamA)
	old := p.sight(history.Sight{Done: true, Object: p.object()})
	p.change(history.InputUpdated)
	s.add(history.Event{Sight: &old})
	NewWithT(t).Expect(openIn(s, teamA)).To(BeEmpty())
}

func TestAResultCountsAsKeptOnlyIfItsLossWouldHaveCounted(t *testing.T) {
	for _, isExcused := range []bool{false, true} {
		s := newScript()
		p := s.finish(teamA)
		applyIn(s, either(isExcused, teamA, teamB))
		p.seeDone()
		p.seeDone()
		NewWithT(t).Expect(s.decided(model.Stay, model.Met)).To(HaveLen(either(isExcused, 0, 1)))
	}
}

func TestASightIsNewsIfItDiffersOrDecides(t *testing.T) {
	g, s := NewWithT(t), newScript()
	p := s.give(teamA)
	s.expect(teamA, history.ResultsDone)
	isNews := func(seen history.Sight) bool { return s.state().Ledger.IsNews(p.sight(seen)) }
	g.Expect(isNews(history.Sight{Gone: true})).To(BeTrue(), "the first")
	p.seeGone()
	s.wait(served)
	g.Expect(isNews(history.Sight{Gone: true})).To(BeFalse(), "the same again")
	g.Expect(isNews(history.Sight{Saw: "status 500"})).To(BeTrue(), "another")
	s.wait(moment)
	g.Expect(isNews(history.Sight{Gone: true})).To(BeTrue(), "the same, but late")
}

func TestOnlyAResultThatHasAppearedIsAskedToLast(t *testing.T) {
	s := newScript()
	p := s.finish(teamA)
	s.give(teamB, isShared)
	s.add(history.Event{Expect: &history.Expect{Namespace: teamA, That: history.ResultsDone, For: time.Minute}})
	NewWithT(t).Expect(s.state().Ledger.Open(teamA)).To(HaveEach(HaveField("Work", p.id)))
}

func TestAnOldStatusAfterAnUpdateDoesNotBindTheOldObject(t *testing.T) {
	s := newScript()
	p := s.finish(teamA)
	p.change(history.InputUpdated)
	p.see(history.Sight{Gone: true, OnlyStatusDiffers: true, Object: p.object()})
	NewWithT(t).Expect(openIn(s, teamA)).To(BeEmpty())
}

func TestACopyFromAnEarlierMembershipIsOwedNoCleanUp(t *testing.T) {
	s := newScript()
	p := s.finish(teamA, isShared, goneAfterDelete)
	p.in(teamB).seeDone()
	s.leave(teamB)
	s.tenant(teamB, history.Joined)
	p.withdraw()
	NewWithT(t).Expect(openIn(s, teamB)).To(BeEmpty())
}

func TestAKeptResultIsRecordedOftenEnoughToDateItsLoss(t *testing.T) {
	s := newScript()
	p := s.finish(teamA)
	p.seeDone()
	for _, want := range []bool{false, true} {
		s.wait(either(want, moment, released))
		s.add(history.Event{Note: "time passes"})
		NewWithT(t).Expect(s.state().Ledger.IsNews(p.sight(history.Sight{Done: true, Object: p.object()}))).To(Equal(want))
	}
}

func TestAFormerTenantsSilenceMustOutlastTheNextPollOrRetry(t *testing.T) {
	for lag, silence := range map[time.Duration]time.Duration{
		quiet / 10: quiet, released / 4: 3 * released / 4, 3 * released / 4: 7 * released / 4,
	} {
		s := newScript()
		s.leave(teamA)
		s.wait(lag)
		s.write("update", teamA, "late")
		NewWithT(t).Expect(s.state().TrafficDecidedAt(teamA)).To(BeNumerically("~", s.now+silence, 10*time.Millisecond), "a request %s after the leave", lag)
	}
}
