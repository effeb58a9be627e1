package trial

import (
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/longtest"
)

func textsOf(steps []scenario.Step) (texts []string) {
	scenario.Walk(steps, func(step scenario.Step) { texts = append(texts, step.String()) })
	return texts
}

func TestEarlierChangesComeBeforeTheFaultOrTogetherAndShareABaseline(t *testing.T) {
	g, changes := NewWithT(t), []subject.Change{{Name: "one"}, {Name: "two"}}
	const served = "[{join: a}, {expect: {served: a}}, "
	inCalm := withChanges(parseSteps(t, served+"{fault: {name: f, kill: true}}, {change: a}, {expect: {done: a}}]").Steps, "p", changes)
	g.Expect(textsOf(inCalm[2:])).To(Equal([]string{"change a (one)", "expect done a", "fault f: kill", "change a (two)", "expect done a"}))
	together := withChanges(parseSteps(t, served+"{gap: {steps: [{change: {namespace: a, together: true}}]}}, {expect: {done: a}}]").Steps, "p", changes)
	g.Expect(textsOf(together[2:])).To(Equal([]string{"gap of 2 steps", "change a (one)", "change a (two)", "expect done a"}))
	g.Expect(textsOf(withoutFaults(together))).To(Equal(textsOf(withoutFaults(inCalm))))
	faultFirst := withChanges(parseSteps(t, "[{fault: {name: f, lag: 1s}}, {join: a}, {expect: {served: a}}, {change: a}]").Steps, "p", changes)
	g.Expect(textsOf(faultFirst[3:])).To(Equal([]string{"change a (one)", "expect done a", "change a (two)"}))
}

func TestARestartStaysInTheRunsThatNeedIt(t *testing.T) {
	g := NewWithT(t)
	steps := parseSteps(t, "[{join: a}, {fault: {name: f, status: 500}}, {restart: all}]").Steps
	g.Expect(textsOf(withoutFaults(steps))).To(Equal([]string{"join a"}))
	g.Expect(textsOf(withoutTrouble(steps))).To(Equal([]string{"join a", "restart all"}))
	configured := parseSteps(t, "[{apply: [{apiVersion: v1, kind: ConfigMap, metadata: {name: config, namespace: default}}]}, {restart: all}]").Steps
	g.Expect(textsOf(withoutFaults(configured))).To(Equal(textsOf(configured)))
}

func TestASweepHasAPointForEachWriteThatChangesSomething(t *testing.T) {
	sent := func(verb, resource string, changed bool) seenRequest {
		return seenRequest{Request: history.Request{Verb: verb, Resource: resource, Namespace: "a"}, inTenant: true, isOfInput: resource == "jobs", succeeded: true, changed: changed}
	}
	requests := []seenRequest{
		sent("watch", "nodes", false), sent("watch", "secrets", false), sent("watch", "jobs", false), sent("get", "pods", false), sent("get", "pods", false),
		sent("update", "pods", false), sent("create", "secrets", true), sent("create", "secrets", true), sent("update", "pods", false), sent("update", "pods", true),
	}
	names := func(fault scenario.Fault, share Share) (texts []string) {
		for _, p := range share.ofPoints(pointsAmong(requests, &fault)) {
			texts = append(texts, describePoint(&fault, p))
		}
		return texts
	}
	g, kill := NewWithT(t), scenario.Fault{Each: scenario.EachWrite, Kill: true}
	g.Expect(names(kill, Share{})).To(Equal([]string{"create secrets", "update pods (number 3)", "create secrets (number 2)"}))
	g.Expect(slices.Concat(names(kill, Share{Part: FirstPart}), names(kill, Share{Part: SecondPart}))).To(Equal(names(kill, Share{})))
	g.Expect(names(kill, Share{Part: SecondPart, Further: 1})).To(BeEmpty())
	g.Expect(names(scenario.Fault{Each: scenario.EachWrite, Status: 500}, Share{Part: FirstPart})).To(Equal([]string{"create secrets", "update pods"}))
	g.Expect(names(scenario.Fault{Each: scenario.EachWrite, Status: 500, Together: true}, Share{})).To(Equal([]string{"create secrets", "update pods"}))
	g.Expect(names(scenario.Fault{Each: scenario.EachRead, Status: 500}, Share{})).To(Equal([]string{"get pods"}))
	requests = append(requests, seenRequest{Request: history.Request{Verb: "list", Resource: "plans"}, isOfInput: true, succeeded: true})
	g.Expect(names(scenario.Fault{Each: scenario.EachWatch, Status: 500}, Share{Part: FirstPart})).To(Equal([]string{"jobs", "plans"}))
	g.Expect(names(scenario.Fault{Each: scenario.EachWatch, Lag: time.Second}, Share{Part: FirstPart, Further: 1})).To(Equal([]string{"jobs", "secrets"}))
}

const changesInOrder = `[{join: team-a}, {expect: {served: team-a}}, {change: {namespace: team-a, probe: app, name: grow}}, {expect: {done: team-a}},
	{change: {namespace: team-a, probe: app, name: rename}}, {expect: {done: team-a}}]`

func TestKeptClaimsEndAsIfCreatedSoAndAKeptKeyDoesNot(t *testing.T) {
	g := NewWithT(t)
	keeping := play(t, specimenSubject(t, "app-keeping"), Options{}, changesInOrder)
	g.Expect(keeping).To(And(HaveField("Verdict", result.Pass), HaveField("NotChecked", Not(HaveKey(check.StateDiverged)))))

	s := specimenSubject(t, "old-key-stays")
	s.Timeouts.Released = time.Second
	g.Expect(play(t, s, Options{OnFailure: Stop}, changesInOrder).Violations).To(ConsistOf(HaveField("Identity.Field", ".data.colour")))
}

func TestARefusedChangeThatComesWithAnotherGetsOnlyANote(t *testing.T) {
	res := play(t, specimenSubject(t, "app-refusing"), Options{}, `[{join: team-a}, {expect: {served: team-a}}, {stop: all},
		{change: {namespace: team-a, probe: app, name: grow}}, {change: {namespace: team-a, probe: app, name: shrink}}, {start: all}, {expect: {done: team-a}}]`)
	NewWithT(t).Expect(res).To(And(HaveField("Verdict", result.Pass), HaveField("Notes", ContainElement(ContainSubstring("may refuse")))))
}

func TestWhatTheAPIServerRefusesFailsOnlyAPromise(t *testing.T) {
	g, s := NewWithT(t), specimenSubject(t, "app-refusing")
	for i := range s.Tenant.Probes[0].Changes {
		s.Tenant.Probes[0].Changes[i].Patch = scenario.Object{"spec": scenario.Object{"size": int64(99)}}
	}
	const steps = "[{join: team-a}, {expect: {served: team-a}}, {change: {namespace: team-a, probe: app, name: "
	g.Expect(play(t, s, Options{}, steps+"shrink}}]")).To(And(HaveField("Verdict", result.Pass), HaveField("Notes", ContainElement(ContainSubstring("was not admitted")))))
	g.Expect(play(t, s, Options{}, steps+"grow}}]")).To(And(HaveField("Verdict", result.Inconclusive), HaveField("Reason", ContainSubstring("spec.size"))))
}

func TestUnusualInputsAreShrunkToTheFieldAtFault(t *testing.T) {
	g, s := NewWithT(t), specimenSubject(t, "empty-field-panics")
	res := play(t, s, Options{OnFailure: Confirm, Share: Share{Part: FirstPart}}, "[{join: team-a}, {vary: team-a}, {expect: {served: team-a}}]")
	g.Expect(res).To(violates(check.Crash))
	replay, err := scenario.Parse("replay.yaml", res.Narrowed)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(replay.Steps[1].Vary.Patches).To(Equal([]scenario.Object{{"spec": scenario.Object{"tls": scenario.Object{}}}}))
}

func TestAHeartbeatOnAResultIsNoNeedlessWrite(t *testing.T) {
	longtest.Mark(t)
	res, err := shared.Run(t.Context(), specimenSubject(t, "app-heartbeat"),
		parseSteps(t, "[{join: team-a}, {expect: {served: team-a}}, {restart: all}, {expect: {kept: team-a, for: 4s}}]"), Options{})
	g := NewWithT(t)
	g.Expect(res.Verdict, err).To(Equal(result.Pass))
	g.Expect(res.History.RewritesAtRest).NotTo(BeEmpty())
}
