package model_test

import (
	"os"
	"regexp"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
)

// An excuseCase writes a history twice. With inside set, the excuse applies. Without it, the history differs in one
// detail, and the obligation is breached.
type excuseCase struct {
	excuse model.Excuse
	must   model.Kind
	detail string
	write  func(s *script, inside bool)
}

func either[T any](inside bool, ifInside, ifOutside T) T {
	if inside {
		return ifInside
	}
	return ifOutside
}

func applyIn(s *script, namespace string) {
	s.add(history.Event{Applied: &history.Applied{Namespace: namespace}})
}

var conflict = history.Traits{Family: "conflict", Fails: true, Meddles: true}

func showOldView(s *script, isOfOneResource bool) {
	s.add(history.Event{Fault: &history.Fault{Name: "view", Phase: history.Armed, Traits: history.Traits{Rewinds: true, Skews: isOfOneResource}}})
	s.add(history.Event{Fault: &history.Fault{Name: "view", Phase: history.Hit}})
	s.wait(time.Second)
}

func inTurn(t *history.Terms) { t.Inputs, t.Order = 2, "Task, Secret" }

// neverAppears waits for the result, and past the deadline sees only what the status reports.
func (p *piece) neverAppears(reports history.Report) {
	p.s.expect(p.namespace, history.ResultsDone)
	p.s.wait(served + moment)
	p.see(history.Sight{Gone: true, Reports: reports})
}

func (s *script) pods(news history.Pods) {
	s.wait(moment)
	s.add(history.Event{Pods: &news})
}

func crash(namespace string) history.Pods {
	return history.Pods{Namespace: namespace, Become: "crashing", Lasts: true}
}

func endsForGood(namespace string) history.Pods {
	return history.Pods{Namespace: namespace, EndedForGood: true}
}

var excuseCases = []excuseCase{
	{model.StillChanging, model.Stay, "the subject has not been seen to finish", func(s *script, inside bool) {
		p := s.finish(teamA, func(t *history.Terms) { t.AfterEdit = "grow" })
		if !inside {
			p.change(history.EditSettled)
		}
		p.lose()
	}},
	{model.ViewWasSkewed, model.Stay, "only one resource is old", func(s *script, inside bool) {
		p := s.finish(teamA)
		showOldView(s, inside)
		p.lose()
	}},
	{model.ViewWasSkewed, model.Stay, "the result holds no data", func(s *script, inside bool) {
		p := s.finish(teamA, func(t *history.Terms) { t.Resource = either(inside, "secrets", history.Claims) })
		showOldView(s, true)
		p.lose()
	}},
	{model.ChangedByStep, model.Stay, "the update is of this work", func(s *script, inside bool) {
		p, other := s.finish(teamA), s.finish(teamA)
		either(inside, p, other).change(history.InputUpdated)
		p.lose()
	}},
	{model.ChangedByStep, model.Stay, "the damage is to this object", func(s *script, inside bool) {
		p, other := s.finish(teamA), s.finish(teamA)
		either(inside, p, other).change(history.ResultDeleted)
		p.seeGone()
	}},
	{model.ChangedByStep, model.Stay, "the result has not been seen done since", func(s *script, inside bool) {
		p := s.finish(teamA)
		if p.change(history.InputUpdated); !inside {
			p.seeDone()
		}
		s.wait(time.Second)
		p.lose()
	}},
	{model.WorkTakenBack, model.Stay, "it is this work that is withdrawn", func(s *script, inside bool) {
		p, other := s.finish(teamA), s.finish(teamA)
		either(inside, p, other).withdraw()
		p.lose()
	}},
	{model.WorkTakenBack, model.Appear, "it is this work that is overwritten", func(s *script, inside bool) {
		p, other := s.give(teamA), s.give(teamB)
		s.expect(teamA, history.ResultsDone)
		either(inside, p, other).change(history.InputOverwritten)
		s.wait(served + moment)
		p.seeGone()
	}},
	{model.TenantLeaving, model.Stay, "it is this tenant that leaves", func(s *script, inside bool) {
		p := s.finish(teamA)
		s.tenant(either(inside, teamA, teamB), history.Leaving)
		p.seeDone()
		p.lose()
	}},
	{model.TenantLeft, model.Vanish, "the probe promises nothing on a leave", func(s *script, inside bool) {
		p := s.finish(teamA, goneAfterDelete, func(t *history.Terms) { t.GoneAfterLeave = !inside })
		p.withdraw()
		s.leave(teamA)
		s.wait(released + moment)
		p.seeDone()
	}},
	{model.TenantReturned, model.Vanish, "the input still exists", func(s *script, inside bool) {
		p := s.finish(teamA, goneAfterLeave)
		s.leave(teamA)
		if s.expect(teamA, history.ResultsGone); !inside {
			p.withdraw()
		}
		s.tenant(teamA, history.Joined)
		s.wait(released + moment)
		p.seeDone()
	}},
	{model.NameReused, model.Vanish, "the later work is in the same tenant", func(s *script, inside bool) {
		p := s.finish(teamA, goneAfterDelete, named("common"))
		p.withdraw()
		s.give(either(inside, teamA, teamB), named("common"))
		s.wait(released + moment)
		p.seeDone()
	}},
	{model.InputsDeletedBySubject, model.Appear, "the namespace that it was given for was deleted", func(s *script, inside bool) {
		p := s.finish(teamA, isOutside)
		s.tenant(teamA, history.Leaving, either(inside, history.Deleted, history.Left), history.Joined)
		s.expect(teamA, history.ResultsDone)
		s.wait(served + moment)
		p.see(history.Sight{Gone: true, InputsGone: true})
	}},
	{model.InputsDeletedBySubject, model.Appear, "it was given for another tenant", func(s *script, inside bool) {
		p := s.give(either(inside, teamB, teamA), isShared)
		s.expect(teamA, history.ResultsDone)
		s.wait(served + moment)
		p.in(teamA).see(history.Sight{Gone: true, InputsGone: true})
	}},
	{model.EndedForLateInput, model.Appear, "the inputs came one at a time", func(s *script, inside bool) {
		s.give(teamA, either(inside, inTurn, goneAfterDelete)).neverAppears(history.ReportsEnd)
	}},
	{model.EndedForLateInput, model.Appear, "the failure is for good", func(s *script, inside bool) {
		s.give(teamA, inTurn).neverAppears(either(inside, history.ReportsEnd, history.ReportsFailure))
	}},
	{model.EndedForLateInput, model.Appear, "the subject has had the time to take it back", func(s *script, inside bool) {
		p := s.give(teamA, inTurn)
		s.expect(teamA, history.ResultsDone)
		s.wait(either(inside, released+moment, released))
		p.see(history.Sight{Gone: true, Reports: history.ReportsEnd})
		s.wait(served)
		if !inside {
			p.seeGone()
		}
	}},
	{model.EndedWithItsPod, model.Appear, "the Pod is not restarted", func(s *script, inside bool) {
		p := s.give(teamA)
		s.pods(either(inside, endsForGood(teamA), crash(teamA)))
		p.neverAppears(history.ReportsEnd)
	}},
	{model.EndedWithItsPod, model.Appear, "the status reports a failure", func(s *script, inside bool) {
		p := s.give(teamA)
		s.pods(endsForGood(teamA))
		p.neverAppears(either(inside, history.ReportsFailure, history.ReportsNotDone))
	}},
	{model.EndedWithItsPod, model.Appear, "the Pod is this tenant's", func(s *script, inside bool) {
		p := s.give(teamA)
		s.pods(endsForGood(either(inside, teamA, teamB)))
		p.neverAppears(history.ReportsFailure)
	}},
	{model.EndedWithItsPod, model.Appear, "the Pod failed after the work was given", func(s *script, inside bool) {
		s.pods(endsForGood(teamA))
		p := s.give(teamA)
		if inside {
			s.pods(endsForGood(teamA))
		}
		p.neverAppears(history.ReportsFailure)
	}},
	{model.RacedTheLeave, model.StayAbsent, "the release deadline has not passed", func(s *script, inside bool) {
		s.leave(teamA)
		s.wait(either(inside, released, released+moment))
		p := s.give(teamA)
		s.expect(teamA, history.FreshIgnored, p)
		p.seeDone()
	}},
	{model.RacedTheLeave, model.StayAbsent, "the namespace has been a member", func(s *script, inside bool) {
		if s.tenant("team-c", history.Created); inside {
			s.tenant("team-c", history.Joined, history.Left)
		}
		p := s.give("team-c")
		s.expect("team-c", history.FreshIgnored, p)
		p.seeDone()
	}},
	{model.InputsGone, model.Stay, "its input is gone", func(s *script, inside bool) {
		s.finish(teamA).see(history.Sight{Gone: true, InputsGone: inside})
	}},
	{model.OnlyStatusChanged, model.Stay, "the object is not deleted later", func(s *script, inside bool) {
		p := s.finish(teamA)
		if p.see(history.Sight{Gone: true, OnlyStatusDiffers: true, Object: p.object()}); !inside {
			p.lose()
		}
	}},
	{model.ReplacedWithNoGap, model.Stay, "the successor came first", func(s *script, inside bool) {
		p := s.finish(teamA)
		for _, verb := range either(inside, []string{"create", "delete"}, []string{"delete", "create"}) {
			s.write(verb, teamA, either(verb == "create", "successor", p.terms.Name))
		}
		p.see(history.Sight{Done: true, Object: history.Object{Namespace: teamA, Name: "successor", UID: "new"}})
	}},
	{model.ReplacedWithNoGap, model.Stay, "the successor has another name", func(s *script, inside bool) {
		p := s.finish(teamA)
		p.see(history.Sight{Done: true, Object: history.Object{Namespace: teamA, Name: either(inside, "successor", p.terms.Name), UID: "new"}})
	}},
	{model.Inherited, model.Stay, "it is replaced only once", func(s *script, inside bool) {
		p := s.finish(teamA)
		p.change(history.ResultInherited)
		if p.see(history.Sight{Done: true, Object: history.Object{Namespace: teamA, Name: p.terms.Name, UID: "own"}}); !inside {
			p.lose()
		}
	}},
	{model.OtherInputChanged, model.Stay, "the object is shared", func(s *script, inside bool) {
		p := s.finish(teamA, func(t *history.Terms) { t.SharesResult = inside })
		s.give(teamA)
		p.lose()
	}},
	{model.OtherInputChanged, model.Stay, "the other input is in the same tenant", func(s *script, inside bool) {
		p := s.finish(teamA, sharesResult)
		s.give(either(inside, teamA, teamB))
		p.lose()
	}},
	{model.OtherInputChanged, model.Stay, "the other input is outside all tenants", func(s *script, inside bool) {
		p := s.finish(teamA, sharesResult)
		s.give(teamB, func(t *history.Terms) { t.InTenant = !inside })
		p.lose()
	}},
	{model.OtherInputChanged, model.Stay, "no step has waited for the result since", func(s *script, inside bool) {
		p := s.finish(teamA, sharesResult)
		s.leave(teamB)
		if s.wait(moment); !inside {
			s.expect(teamA, history.ResultsDone)
		}
		p.seeDone()
		s.wait(time.Second)
		p.lose()
	}},
	{model.StillSettling, model.Stay, "the quiet time has not passed", func(s *script, inside bool) {
		p := s.give(teamA, func(t *history.Terms) { t.Inputs = 2 })
		p.seeDone()
		s.wait(either(inside, quiet-moment, quiet))
		p.lose()
	}},
	{model.StillSettling, model.Stay, "it has several inputs", func(s *script, inside bool) {
		p := s.give(teamA, func(t *history.Terms) { t.Inputs = either(inside, 2, 1) })
		p.seeDone()
		p.lose()
	}},
	{model.AppliedByStep, model.Stay, "the object is not in another tenant", func(s *script, inside bool) {
		p := s.finish(teamA)
		applyIn(s, either(inside, "kube-system", teamB))
		p.lose()
	}},
	{model.AppliedByStep, model.Stay, "the time to serve has not passed", func(s *script, inside bool) {
		p := s.finish(teamA)
		applyIn(s, teamA)
		s.wait(either(inside, served, served+moment))
		p.lose()
	}},
	{model.AppliedByStep, model.Stay, "the delete came after it", func(s *script, inside bool) {
		p := s.finish(teamA)
		if !inside {
			s.write("delete", teamA, p.terms.Name)
		}
		s.wait(moment)
		applyIn(s, teamA)
		p.seeGone()
	}},
	{model.AppliedByStep, model.Stay, "the work was given before it", func(s *script, inside bool) {
		applyIn(s, teamA)
		s.wait(moment)
		p := s.finish(teamA)
		if inside {
			applyIn(s, teamA)
		}
		p.lose()
	}},
	{model.PartChanged, model.Stay, "the damaged result is of the same input", func(s *script, inside bool) {
		first, second := s.finish(teamA), s.finish(teamA, func(t *history.Terms) { t.Part = either(inside, 1, 0) })
		first.change(history.ResultDeleted)
		second.lose()
	}},
	{model.PartChanged, model.Stay, "the change was just before", func(s *script, inside bool) {
		first, second := s.finish(teamA), s.finish(teamA, func(t *history.Terms) { t.Part = 1 })
		first.change(history.InputUpdated)
		s.wait(either(inside, moment, 2*served))
		second.lose()
	}},
	{model.PodsFailed, model.Stay, "the Pods are this tenant's", func(s *script, inside bool) {
		p := s.finish(teamA)
		s.pods(crash(either(inside, teamA, teamB)))
		p.lose()
	}},
	{model.PodsFailed, model.Stay, "they still fail", func(s *script, inside bool) {
		p := s.finish(teamA)
		if s.pods(crash(teamA)); !inside {
			s.pods(history.Pods{Namespace: teamA, Become: "healthy"})
		}
		s.wait(2 * served)
		p.lose()
	}},
	{model.PodsFailed, model.Stay, "the eviction was just before", func(s *script, inside bool) {
		p := s.finish(teamA)
		s.pods(history.Pods{Namespace: teamA, Become: "evicted"})
		s.wait(either(inside, served, served+moment))
		p.lose()
	}},
	{model.ChangedByConflict, model.Stay, "the conflict is in this tenant", func(s *script, inside bool) {
		p := s.finish(teamA)
		s.failWrite(either(inside, teamA, teamB), conflict)
		p.lose()
	}},
	{model.ChangedByConflict, model.Stay, "the fault changes an object", func(s *script, inside bool) {
		p := s.finish(teamA)
		s.failWrite(teamA, history.Traits{Fails: true, Meddles: inside})
		p.lose()
	}},
	{model.QuickRejoin, model.Stay, "nothing waited for the release", func(s *script, inside bool) {
		if s.leave(teamA); !inside {
			s.seeReleased(teamA)
		}
		s.tenant(teamA, history.Joined)
		s.finish(teamA).lose()
	}},
	{model.QuickRejoin, model.Stay, "the release deadline has not passed", func(s *script, inside bool) {
		s.leave(teamA)
		s.tenant(teamA, history.Joined)
		p := s.give(teamA)
		p.seeDone()
		s.wait(either(inside, released, released+moment))
		p.lose()
	}},
	{model.MemoryLost, model.Stay, "the result is a URL", func(s *script, inside bool) {
		p := s.finish(teamA, either(inside, isURL, goneAfterDelete))
		s.process(history.Killed, history.Started, history.Ready)
		p.seeGone()
	}},
	{model.MemoryLost, model.Stay, "the new process has not answered it yet", func(s *script, inside bool) {
		p := s.finish(teamA, isURL)
		s.process(history.Killed, history.Started, history.Ready)
		if s.wait(moment); !inside {
			p.seeDone()
		}
		p.seeGone()
	}},
}

func TestEachExcuseHoldsInsideItsReasonAndNotJustOutside(t *testing.T) {
	for _, c := range excuseCases {
		t.Run(c.detail, func(t *testing.T) {
			g, inside, outside := NewWithT(t), newScript(), newScript()
			g.Expect(model.Excuses(c.must)).To(ContainElement(c.excuse))
			c.write(inside, true)
			g.Expect(inside.decided(c.must, model.Breached)).To(BeEmpty())
			g.Expect(inside.decided(c.must, model.Excused, model.Lapsed)).To(ContainElement(HaveField("Excuse", c.excuse)))
			c.write(outside, false)
			g.Expect(outside.decided(c.must, model.Breached)).To(HaveLen(1))
		})
	}
}

func TestEveryExcuseHasACase(t *testing.T) {
	g := NewWithT(t)
	source, err := os.ReadFile("excuses.go")
	g.Expect(err).NotTo(HaveOccurred())
	declared := regexp.MustCompile(`Excuse = "(.*)"`).FindAllSubmatch(source, -1)
	g.Expect(declared).NotTo(BeEmpty())
	for _, match := range declared {
		g.Expect(excuseCases).To(ContainElement(WithTransform(func(c excuseCase) string { return string(c.excuse) }, Equal(string(match[1])))))
	}
}
