package check

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// endsAs records an end state of team-a, with two baseline runs that agree on another.
func endsAs(got, want history.Census) func(*script) {
	return func(s *script) {
		for range 2 {
			s.FaultFreeStates = append(s.FaultFreeStates, history.EndState{"team-a": {"secrets": 1, history.Claims: want.Counts[history.Claims]}})
			s.FaultFreeContents = append(s.FaultFreeContents, map[string]history.Contents{"team-a": want.Contents})
		}
		got.Namespace, got.Counts = "team-a", map[string]int{"secrets": 1, history.Claims: got.Counts[history.Claims]}
		s.add(history.Event{Census: &got})
	}
}

func withField(field, digest string) history.Census {
	return history.Census{Contents: history.Contents{Fields: map[string]string{field: digest}}}
}

func edits(all ...history.Edit) func(*script) {
	return func(s *script) {
		for _, e := range all {
			s.add(history.Event{Edit: &e})
		}
	}
}

func TestWhatMayDifferDependsOnTheWayToTheEndState(t *testing.T) {
	promised, unpromised := history.Edit{Promised: true}, history.Edit{}
	createdSo := then(edits(promised), func(s *script) { s.CreatedSo = true })
	skipped := edits(promised, history.Edit{Promised: true, Overtakes: true})
	keyStays := endsAs(withField("secrets .data.old", "a"), history.Census{})
	stamp := withField("secrets .metadata.annotations.restarted", "a")
	stamp.Stamps = map[string]bool{"secrets .metadata.annotations.restarted": true}
	respelt := endsAs(withField("apps .spec.cpu", "a"), withField("apps .spec.cpu", "b"))
	claims := endsAs(history.Census{Counts: map[string]int{history.Claims: 3}}, history.Census{Counts: map[string]int{history.Claims: 2}})
	claim := func(name, size string) history.Census {
		return history.Census{Contents: history.Contents{Edited: map[string]map[string]string{history.Claims + " " + name: {history.Claims + " .spec.size": size}}}}
	}
	diverged := violates(StateDiverged)
	judgeCases(t, []testCase{
		{"a key stays after a promised change", diverged, then(createdSo, keyStays)},
		{"a key stays after an undo", nil, then(createdSo, edits(history.Edit{Undo: true}), keyStays)},
		{"a key stays after promised changes at once", diverged, then(skipped, keyStays)},
		{"a key stays after changes at once, one of which may be refused", nil, then(edits(promised, history.Edit{Overtakes: true}), keyStays)},
		{"a key stays after a fault in a change that may be refused", diverged, then(edits(unpromised), keyStays)},
		{"a change leaves the time of a restart", nil, then(createdSo, endsAs(stamp, history.Census{}))},
		{"a fault loses the restart after a change", diverged, then(edits(promised), endsAs(history.Census{}, stamp))},
		{"the changed input is spelt otherwise", nil, then(createdSo, respelt)},
		{"a fault changes the input", diverged, respelt},
		{"claims are kept after a scale-down", nil, then(createdSo, claims)},
		{"a fault leaves a claim too many", diverged, then(edits(promised), claims)},
		{"another's claim was not grown", diverged, endsAs(claim("data-0", "small"), claim("data-0", "large"))},
		{"another's claim has no counterpart", nil, endsAs(claim("data-1", "small"), claim("data-0", "large"))},
	})
	noted := judged(then(edits(promised, history.Edit{Overtakes: true}), keyStays))
	NewWithT(t).Expect(noted.Notes).To(ContainElement(ContainSubstring(".data.old")))
}

func TestAnOldViewMayReplaceOnlyWhatItShowsWronglyAndHoldsNoData(t *testing.T) {
	oldView := func(isOfOneResource bool, meanwhile ...history.Request) func(*script) {
		return func(s *script) {
			s.add(history.Event{Fault: &history.Fault{Name: "view", Phase: history.Armed, Traits: history.Traits{Rewinds: true, Skews: isOfOneResource}}})
			for _, r := range meanwhile {
				s.call(r, 200)
			}
			s.heal("view")
		}
	}
	lived := func(resource string, got, want history.Life) func(*script) {
		with := func(life history.Life) history.Census {
			return history.Census{Contents: history.Contents{Lives: map[string]history.Life{resource + " a": life}}}
		}
		return endsAs(with(got), with(want))
	}
	once, again := history.Life{Creates: 1}, history.Life{Creates: 2, Deletes: 1}
	diverged := violates(StateDiverged)
	judgeCases(t, []testCase{
		{"the whole view is old", diverged, then(oldView(false), lived("secrets", again, once))},
		{"it reads that resource past its cache", nil, then(oldView(false, request("list", "secrets", "team-a")), lived("secrets", again, once))},
		{"it makes what is then collected", nil, then(oldView(false), lived("secrets", history.Life{Creates: 2}, once))},
		{"it makes what is then collected, after a gap", nil, then(func(s *script) {
			s.add(history.Event{Fault: &history.Fault{Name: "gap", Phase: history.Armed, Traits: history.Traits{Silences: true}}})
			s.heal("gap")
		}, lived("secrets", history.Life{Creates: 2}, once))},
		{"it makes an object twice with no cache behind", diverged, lived("secrets", history.Life{Creates: 2}, once)},
		{"one resource is old", nil, then(oldView(true), lived("secrets", again, once))},
		{"one resource is old, and a StatefulSet goes", diverged, then(oldView(true), lived("statefulsets.apps", again, once))},
		{"one resource is old, and another's claim goes", diverged, then(oldView(true), lived(history.Claims, history.Life{Deletes: 1}, history.Life{}))},
	})
}

func TestOneBaselineRunIsEnoughWhereTheVaryingFieldsAreKnown(t *testing.T) {
	g, s := NewWithT(t), newScript()
	endsAs(withField("secrets .data.password", "a"), withField("secrets .data.password", "b"))(s)
	s.FaultFreeStates, s.FaultFreeContents = s.FaultFreeStates[:1], s.FaultFreeContents[:1]
	g.Expect(Differs(&s.History)).To(BeTrue())
	g.Expect(s.judge()).To(BeEmpty(), "one run confirms nothing")
	s.VaryingFields = []string{"secrets .data.password"}
	g.Expect(Differs(&s.History)).To(BeFalse())
	clear(s.Events[len(s.Events)-1].Census.Fields)
	g.Expect(Differs(&s.History)).To(BeTrue(), "a field that varies must still be there")
}

func TestAConditionThatTellsOfAFailureMustNotStay(t *testing.T) {
	const degraded = "sites .status.conditions[Degraded]"
	troubled := withField(degraded+".status", "true")
	troubled.Troubles = map[string]bool{degraded: true}
	onceWithoutFaults := func(s *script) { s.FaultFreeContents[1]["team-a"] = troubled.Contents }
	judgeCases(t, []testCase{
		{"the baseline runs have it too", nil, endsAs(troubled, troubled)},
		{"one of them has it", nil, then(endsAs(troubled, history.Census{}), onceWithoutFaults)},
		{"it is there, and false", nil, endsAs(withField(degraded+".status", "false"), history.Census{})},
	})
	g := NewWithT(t)
	g.Expect(judged(endsAs(troubled, history.Census{})).Violations).To(ConsistOf(And(
		HaveField("Check", StateDiverged), HaveField("Identity", result.Identity{Resource: "sites", Field: ".status.conditions[Degraded]", Trigger: "only"}))))
	g.Expect(judged(endsAs(troubled, withField(degraded+".status", "false"))).Violations).To(
		ConsistOf(HaveField("Identity.Trigger", "other values")), "one that the baseline runs have is reported only as a field")
}

func podsBecome(health string) func(*script) {
	return func(s *script) { s.add(history.Event{Pods: &history.Pods{Namespace: "team-a", Become: health}}) }
}

func TestFailedPodsExcuseTheWayButNotTheEndState(t *testing.T) {
	lived := func(life history.Life) history.Census {
		return history.Census{Contents: history.Contents{Lives: map[string]history.Life{"jobs.batch a": life}}}
	}
	ranIn := func(pods int) history.Census {
		return history.Census{Contents: history.Contents{Commands: map[string]history.Command{"init": {Role: "db", Pods: pods}}}}
	}
	replaced, notRun := endsAs(lived(history.Life{Creates: 2, Deletes: 1}), lived(history.Life{Creates: 1})), endsAs(ranIn(1), ranIn(2))
	evicted, diverged := podsBecome("evicted"), violates(StateDiverged)
	judgeCases(t, []testCase{
		{"a Job is made again", diverged, replaced},
		{"a Job is made again after Pods failed", nil, then(evicted, replaced)},
		{"a command is run in fewer Pods", diverged, notRun},
		{"a command is run in fewer Pods after Pods failed", nil, then(evicted, notRun)},
		{"a field differs after Pods failed", diverged, then(evicted, endsAs(withField("secrets .data.key", "a"), withField("secrets .data.key", "b")))},
	})
}
