package check

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

func startsWith(start history.Start) func(*script) { return func(s *script) { s.Start = start } }

func installs(s *script) {
	s.wait(time.Second)
	s.add(history.Event{Installing: true})
}

func TestOnlyThePresentReleaseCanFail(t *testing.T) {
	g := NewWithT(t)
	previous, harms := then(startsWith(history.PreviousRelease), serves("team-a")), intrudes(history.RemovedFinalizer, "secrets", "")
	const blame = "the previous release broke foreign-harmed: manager took another's finalizer off secrets other"
	ends := then(serves("team-b"), func(s *script) { s.add(history.Event{Finished: true}) })
	g.Expect(judged(then(previous, harms, installs, ends))).To(And(HaveField("Verdict", result.Pass), HaveField("Notes", ContainElement(blame))))
	g.Expect(judged(then(previous, harms, ends))).To(And(
		HaveField("Verdict", result.Inconclusive), HaveField("Violations", BeEmpty()), HaveField("Reason", blame+", so there was no upgrade")))
	judgeCases(t, []testCase{
		{"after the upgrade", violates(ForeignHarmed), then(previous, installs, harms)},
		{"before it and after it", violates(ForeignHarmed), then(previous, harms, installs, harms)},
		{"before the optional CRDs come", violates(ForeignHarmed), then(startsWith(history.NoOptionalCRDs), serves("team-a"), harms, installs)},
	})
}

func rewritesIn(despite history.Disturbance, all ...history.Rewrite) func(*script) {
	return then(serves("team-a"), rests(despite), func(s *script) {
		for _, w := range all {
			w.Process, w.Namespace, w.Name, w.Role = manager, "team-a", "work-1", "$(NAME)"
			s.add(history.Event{Rewrite: &w})
		}
	}, idles(time.Second, time.Second), rests(""))
}

func rewriteOf(resource string, fields ...string) history.Rewrite {
	return history.Rewrite{Resource: resource, Fields: fields}
}

func TestNoWriteOfAnUpgradeIsNeedless(t *testing.T) {
	edit := rewriteOf("secrets", ".data.key")
	judgeCases(t, []testCase{
		{"in a restart", violates(NeedlessWrite), rewritesIn(history.Restart, edit)},
		{"in an upgrade", nil, rewritesIn(history.Upgrade, edit, rewriteOf("services"))},
		{"in a restart after an upgrade", violates(NeedlessWrite), then(rewritesIn(history.Upgrade), rewritesIn(history.Restart, edit))},
	})
	NewWithT(t).Expect(judged(rewritesIn(history.Upgrade, edit)).NotChecked).To(HaveKey(NeedlessWrite))
}

func TestNotesSayWhatAnUpgradeRewroteAndWouldRoll(t *testing.T) {
	const rewrote, rollsNothing = "the upgrade rewrote ", "the upgrade would roll no workload"
	upgrades := func(all ...history.Rewrite) func(*script) { return rewritesIn(history.Upgrade, all...) }
	for name, c := range map[string]struct {
		write func(*script)
		want  []string
	}{
		"no upgrade":          {rewritesIn(history.Restart, rewriteOf("secrets", ".data.a")), nil},
		"nothing":             {upgrades(), []string{rewrote + "no result, and would roll no workload"}},
		"only after its rest": {then(upgrades(), rewritesIn(history.Restart, rewriteOf("secrets"))), []string{rewrote + "no result, and would roll no workload"}},
		"fields, each once": {
			upgrades(rewriteOf("secrets", ".data.b"), rewriteOf("secrets", ".data.a", ".data.b"), rewriteOf("deployments.apps", ".spec.replicas")),
			[]string{rewrote + "deployments.apps $(NAME) (.spec.replicas); secrets $(NAME) (.data.a, .data.b)", rollsNothing},
		},
		"a Pod template": {
			upgrades(rewriteOf("deployments.apps", ".spec.template.spec.containers")),
			[]string{rewrote + "deployments.apps $(NAME) (.spec.template.spec.containers)", "the upgrade would roll deployments.apps $(NAME)"},
		},
		"a deleted Secret": {upgrades(rewriteOf("secrets", ".data.a"), rewriteOf("secrets")), []string{rewrote + "secrets $(NAME) (deleted, .data.a)", rollsNothing}},
		"deleted workloads": {
			upgrades(rewriteOf("statefulsets.apps"), rewriteOf("pods")),
			[]string{rewrote + "pods $(NAME) (deleted); statefulsets.apps $(NAME) (deleted)", "the upgrade would roll pods $(NAME), statefulsets.apps $(NAME)"},
		},
	} {
		t.Run(name, func(t *testing.T) { NewWithT(t).Expect(judged(c.write).Notes).To(HaveExactElements(c.want)) })
	}
}

func TestUnservedWorkNamesTheStepThatLedToIt(t *testing.T) {
	given := func(option func(*history.Terms)) func(*script) {
		return func(s *script) {
			w := s.give("team-a", "echo", option).expectDone()
			s.wait(served + moment)
			w.seeGone()
		}
	}
	unmet := func(of history.Awaited) func(*script) {
		return func(s *script) { s.outcome(history.Outcome{Of: of, Process: manager}) }
	}
	for trigger, write := range map[string]func(*script){
		"late input":                given(func(t *history.Terms) { t.Order = "Site, Theme" }),
		"name taken":                given(func(t *history.Terms) { t.NameWasTaken = true }),
		"Pods crashing and evicted": then(podsBecome("evicted"), podsBecome("crashing"), podsBecome("healthy"), leavesUnserved),
		"optional CRDs missing":     then(startsWith(history.NoOptionalCRDs), leavesUnserved),
		"optional CRDs came":        then(startsWith(history.NoOptionalCRDs), installs, leavesUnserved),
		"upgrade":                   then(startsWith(history.PreviousRelease), installs, leavesUnserved),
		"rollout":                   unmet(history.RolledOut),
	} {
		NewWithT(t).Expect(judged(then(serves("team-a"), write)).Violations).To(ConsistOf(And(HaveField("Check", NotServed), HaveField("Identity.Trigger", trigger))), trigger)
	}
}
