package check

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

func inputStays(o history.Outcome) func(*script) {
	o.Of, o.Namespace, o.Waited = history.InputDeletion, "team-a", released
	return func(s *script) { s.outcome(o) }
}

func TestADeletedInputMustGo(t *testing.T) {
	echoStays := inputStays(history.Outcome{Probe: "echo"})
	judgeCases(t, []testCase{
		{"it goes", nil, then(serves("team-a"), met(history.InputDeletion, "team-a"))},
		{"it stays", violates(DeletionStuck), then(serves("team-a"), echoStays)},
		{"its result has gone", violates(DeletionStuck), then(afterDelete((*work).seeGone), echoStays)},
		{"stale-output reports its result", violates(StaleOutput), then(afterDelete((*work).seeDone), echoStays)},
		{"stale-output reports another probe", violates(DeletionStuck, StaleOutput), then(afterDelete((*work).seeDone), inputStays(history.Outcome{Probe: "route"}))},
	})
	NewWithT(t).Expect(judged(then(serves("team-a"), met(history.InputDeletion, "team-a"))).NotChecked).NotTo(Or(HaveKey(DeletionStuck), HaveKey(ForeignHarmed)))
}

func TestAStuckInputIsAFindingForEachHolder(t *testing.T) {
	g := NewWithT(t)
	found := func(o history.Outcome, before ...func(*script)) []result.Violation {
		o.Probe = "site"
		return judged(then(serves("team-a"), then(before...), inputStays(o))).Violations
	}
	is := func(holder, trigger string) OmegaMatcher {
		return HaveField("Identity", result.Identity{Probe: "site", Object: holder, Trigger: trigger})
	}
	g.Expect(found(history.Outcome{})).To(ConsistOf(is("", "input")))
	g.Expect(found(history.Outcome{HeldBy: []string{"example.com/a", "example.com/b"}})).To(ConsistOf(is("example.com/a", "input"), is("example.com/b", "input")))
	g.Expect(found(history.Outcome{}, func(s *script) { s.process(history.Killed, ""); s.process(history.Started, "") })).To(ConsistOf(is("", "input")))
	g.Expect(found(history.Outcome{Beside: []string{"Theme", "Secret"}})).To(ConsistOf(And(
		is("", "input outlived by another"), HaveField("Message", HaveSuffix("while its Theme and Secret stayed")))))
}
