package check

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

var readyWithResults = history.Claim{ReadyAs: "Ready", IsFresh: true}

func claims(c history.Claim) func(*script) {
	c.Namespace, c.Probe, c.Inputs, c.Input = "team-a", "site", []string{"sites"}, "Site shop"
	return func(s *script) { s.add(history.Event{Claim: &c}) }
}

func refusesWrite(resource, namespace string) func(*script) {
	return func(s *script) {
		s.arm("no-"+resource, "status 500", namespace)
		s.refuse("no-"+resource, request("update", resource, namespace))
	}
}

func TestFalseStatus(t *testing.T) {
	fresh := history.Claim{ReadyAs: "Ready", IsFresh: true, Resource: "secrets", Want: "Secret shop", Saw: "nothing"}
	old := fresh
	old.IsFresh = false
	members, refused := then(serves("team-a"), serves("team-b")), refusesWrite("secrets", "team-a")
	retries := func(s *script) { s.heal("no-secrets"); s.call(request("update", "secrets", "team-a"), 200) }
	lies := violates(FalseStatus)
	judgeCases(t, []testCase{
		{"Ready while the result is refused", lies, then(members, refused, claims(fresh))},
		{"it has its results", nil, then(members, refused, claims(readyWithResults))},
		{"it does not say Ready", nil, then(members, refused, claims(history.Claim{}))},
		{"the status may be older than the work", nil, then(members, refused, claims(old))},
		{"a write of the input is refused too", nil, then(members, refused, refusesWrite("sites", "team-a"), claims(fresh))},
		{"that input is another tenant's", lies, then(members, refused, refusesWrite("sites", "team-b"), claims(fresh))},
		{"no write is refused", nil, then(members, claims(fresh))},
		{"only another tenant's write is refused", nil, then(members, refusesWrite("secrets", "team-b"), claims(fresh))},
		{"the write has got through since", nil, then(members, refused, retries, claims(fresh))},
	})
	g := NewWithT(t)
	g.Expect(judged(then(members, refused, claims(fresh))).Violations).To(ConsistOf(And(
		HaveField("Identity", result.Identity{Probe: "site", Resource: "secrets", Trigger: "failed write"}),
		HaveField("Message", HavePrefix("Site shop says Ready")), HaveField("Evidence", ContainElement("probe site: wanted Secret shop, saw nothing")))))
	noted := ContainElement(ContainSubstring("said Ready while its secrets were not as expected"))
	g.Expect(judged(then(members, refused, claims(old))).Notes).To(noted)
	g.Expect(judged(then(members, claims(fresh))).Notes).To(noted)
	g.Expect(judged(then(members, refused, refusesWrite("sites", "team-a"), claims(fresh))).NotChecked).To(HaveKey(FalseStatus))
}

func TestAStatusMustCatchUpWithItsGeneration(t *testing.T) {
	g := NewWithT(t)
	g.Expect(judged(then(serves("team-a"), met(history.StatusCaughtUp, "team-a")))).To(And(
		HaveField("Violations", BeEmpty()), HaveField("NotChecked", Not(HaveKey(FalseStatus)))))
	behind := judged(then(serves("team-a"), func(s *script) {
		s.outcome(history.Outcome{Of: history.StatusCaughtUp, Namespace: "team-a", Probe: "site", Object: "Site shop", Waited: served})
	}))
	g.Expect(behind.Violations).To(ConsistOf(And(
		HaveField("Check", FalseStatus), HaveField("Identity", result.Identity{Probe: "site", Trigger: "generation behind"}),
		HaveField("Message", ContainSubstring("Site shop is still about an earlier generation")))))
}
