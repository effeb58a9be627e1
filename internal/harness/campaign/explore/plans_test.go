package explore

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

func labelledSubject() *subject.Subject {
	return &subject.Subject{
		CRDs: []scenario.Object{{"spec": scenario.Object{"group": "example.com", "names": scenario.Object{"kind": "Thing"}, "versions": []any{scenario.Object{
			"name": "v1", "schema": scenario.Object{"openAPIV3Schema": scenario.Object{"properties": scenario.Object{"size": scenario.Object{"type": "integer"}}}},
		}}}}},
		Name: "written", Processes: []subject.Process{{Name: "manager"}, {Name: "router"}}, Timeouts: subject.DefaultTimeouts(),
		Tenant: subject.Tenant{Join: subject.Join{{Labels: map[string]string{"tenant": "true"}}}, Probes: []subject.Probe{{
			Name: "p", Changes: []subject.Change{{Name: "grow"}, {Name: "shrink"}},
			Apply:  []scenario.Object{{"apiVersion": "example.com/v1", "kind": "Thing", "metadata": scenario.Object{"name": "$(NAME)"}, "data": "$(VALUE)"}},
			Expect: subject.Expectation{Object: scenario.Object{"data": "$(VALUE)"}}, RestoredAfter: []scenario.Harm{scenario.Edit},
		}}},
	}
}

func typicalTraffic() Traffic {
	return Traffic{Version: trafficVersion, Requests: []seenRequest{
		{request: request{"manager", inTenant, "configmaps", "list"}, Stage: atJoin, Watched: true},
		{request: request{"manager", inTenant, "secrets", "create"}, Stage: atWork},
		{request: request{"manager", clusterWide, "namespaces", "list"}, Stage: atStart, Watched: true},
	}}
}

// richTraffic gives every move and effect something to aim at.
func richTraffic() Traffic {
	return Traffic{Version: trafficVersion, Leaders: []string{"manager"}, KeepsApart: true, HasPods: true, ReportsReadiness: true, Requests: []seenRequest{
		{request: request{"manager", inTenant, "configmaps", "list"}, Stage: atJoin, Watched: true, Paged: true, MayBeOld: true},
		{request: request{"manager", inTenant, "secrets", "delete"}, Stage: atWithdraw, Later: []stage{atLeave}, Unconditional: true},
		{request: request{"manager", inTenant, "secrets", "update"}, Stage: atUpdate},
	}}
}

func drawSubject(t *rapid.T) *subject.Subject {
	s := labelledSubject()
	switch rapid.SampledFrom([]string{"label", "object", "everyone"}).Draw(t, "join") {
	case "object":
		s.Tenant.Join = subject.Join{{Writes: subject.Writes{Apply: []scenario.Object{{"kind": "Tenant"}}}}}
		s.Tenant.Leave = subject.Leave{{Delete: s.Tenant.Join[0].Apply}}
	case "everyone":
		s.Tenant.Join = subject.Join{}
	}
	return s
}

func drawTraffic(t *rapid.T) Traffic {
	one := rapid.Custom(func(t *rapid.T) seenRequest {
		verb := rapid.SampledFrom([]string{"list", "get", "create", "update", "patch", "delete"}).Draw(t, "verb")
		return seenRequest{
			request: request{
				Process:  rapid.SampledFrom([]string{"manager", "router"}).Draw(t, "process"),
				Scope:    rapid.SampledFrom([]scope{inTenant, clusterWide, elsewhere}).Draw(t, "scope"),
				Resource: rapid.SampledFrom([]string{"namespaces", "pods", "deployments.apps/status"}).Draw(t, "resource"),
				Verb:     verb,
			},
			Stage: rapid.SampledFrom(stages()).Draw(t, "stage"), Watched: verb == "list" && rapid.Bool().Draw(t, "watched"),
			Paged: verb == "list" && rapid.Bool().Draw(t, "paged"), MayBeOld: verb == "list",
		}
	})
	requests := rapid.SliceOfNDistinct(one, 0, 5, func(s seenRequest) request { return s.request }).Draw(t, "requests")
	slices.SortFunc(requests, byRequest)
	return Traffic{Version: trafficVersion, Requests: requests, Leaders: []string{"router"}, KeepsApart: true, HasPods: true, ReportsReadiness: true}
}

// drawPlans draws traffic and a seed, and then n plans from anywhere in that exploration. Making all the plans that
// come before them would spend the test's time on few subjects and little traffic.
func drawPlans(t *rapid.T, s *subject.Subject, n int) (plans []*scenario.Scenario) {
	p := newPlanner(Options{Subject: s, Seed: rapid.Uint64().Draw(t, "seed")}, drawTraffic(t))
	for range n {
		// With these two counts, next makes a plan without faults, a systematic one, or a random one.
		p.made, p.early = rapid.SampledFrom([]int{3, 2, 3, 2, 3, 1, 0}).Draw(t, "plans made"), 0
		if len(p.systematic) > 0 {
			i := rapid.IntRange(0, len(p.systematic)-1).Draw(t, "systematic plan")
			p.systematic[0], p.systematic[i] = p.systematic[i], p.systematic[0]
		}
		plans = append(plans, p.next())
	}
	return plans
}

func firstPlans(s *subject.Subject, traffic Traffic, seed uint64, n int) (plans []*scenario.Scenario) {
	p := newPlanner(Options{Subject: s, Seed: seed}, traffic)
	for range n {
		plans = append(plans, p.next())
	}
	return plans
}

func reread(g Gomega, plan *scenario.Scenario) *scenario.Scenario {
	parsed, err := scenario.Parse("plan.yaml", scenario.Print(plan))
	g.Expect(err).NotTo(HaveOccurred(), "%s", scenario.Print(plan))
	return parsed
}

func withoutLines(steps []scenario.Step) []scenario.Step {
	for i := range steps {
		steps[i].Line = 0
		for _, inner := range steps[i].Inner() {
			withoutLines(inner)
		}
	}
	return steps
}

func TestPlansAreValidAndFairAndSurvivePrinting(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		g, s := NewWithT(t), drawSubject(t)
		for _, plan := range drawPlans(t, s, 2) {
			g.Expect(checkSteps(plan.Steps)).To(Succeed(), "%s", scenario.Print(plan))
			g.Expect(s.Accepts(plan)).To(Succeed())
			parsed := reread(g, plan)
			parsed.File, parsed.Steps = "", withoutLines(parsed.Steps)
			g.Expect(parsed).To(Equal(plan))
		}
	})
}

func TestPlansAskOnlyWhatTheSubjectCanDo(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		g, s := NewWithT(t), drawSubject(t)
		for _, plan := range drawPlans(t, s, 12) {
			scenario.Walk(plan.Steps, func(step scenario.Step) {
				if s.Tenant.Join.Everyone() {
					g.Expect(slices.Concat(step.Leave, step.Create)).To(BeEmpty(), "every namespace is a tenant")
				}
				if step.Gap != nil && s.Tenant.Leave.Deletes() != nil {
					g.Expect(triggerOf(step.Gap.Steps, "")).NotTo(HaveExactElements("leave", "join"), "a finalizer may hold the leave")
				}
			})
		}
	})
}

func TestSeedAndTrafficFixThePlans(t *testing.T) {
	g, s := NewWithT(t), labelledSubject()
	g.Expect(firstPlans(s, typicalTraffic(), 7, 50)).To(Equal(firstPlans(s, typicalTraffic(), 7, 50)))
	g.Expect(firstPlans(s, typicalTraffic(), 7, 50)).NotTo(Equal(firstPlans(s, typicalTraffic(), 8, 50)))

	options := Options{Subject: s, Seed: 7, Plans: 50}
	same := fingerprint(options, typicalTraffic())
	g.Expect(fingerprint(Options{Subject: s, Seed: 7, Plans: 50, Shard: 2, Shards: 3, Workers: 4}, typicalTraffic())).To(Equal(same))
	g.Expect(fingerprint(Options{Subject: s, Seed: 8, Plans: 50}, typicalTraffic())).NotTo(Equal(same))
	g.Expect(fingerprint(Options{Subject: s, Seed: 7, Plans: 51}, typicalTraffic())).NotTo(Equal(same))
	buggy := labelledSubject()
	buggy.Processes[0].Command = []string{"manager", "--bug=x"}
	g.Expect(fingerprint(Options{Subject: buggy, Seed: 7, Plans: 50}, typicalTraffic())).NotTo(Equal(same))
	g.Expect(fingerprint(options, Traffic{Requests: typicalTraffic().Requests[1:]})).NotTo(Equal(same))
}

func TestSystematicPlansAreEveryRequestByEveryFaultByEveryStage(t *testing.T) {
	var swept, want []string
	for _, plan := range firstPlans(labelledSubject(), richTraffic(), 1, 120) {
		if name := plan.Name[len("001-"):]; name != "random" {
			swept = append(swept, name)
		}
	}
	for _, row := range [][3]string{
		{"list-configmaps", "fail hold lose page", "join"},
		{"list-configmaps", "lag end reset expire stall gap", "work retire update damage leave delete"},
		{"delete-secrets", "fail hold lose kill", "retire leave"},
		{"update-secrets", "fail hold lose kill conflict", "update"},
	} {
		for family := range strings.FieldsSeq(row[1]) {
			for now := range strings.FieldsSeq(row[2]) {
				want = append(want, family+"-"+row[0]+"-at-"+now)
			}
		}
	}
	NewWithT(t).Expect(swept).To(ConsistOf(append(want, "cycle", "departure")))
}

func TestTheFirstPlansTouchEveryKindOfWrite(t *testing.T) {
	for _, kinds := range []int{1, 19, 20, 38, 39, 100} {
		g, traffic, untouched := NewWithT(t), typicalTraffic(), map[string]bool{}
		for i := range kinds {
			kind := request{"manager", inTenant, fmt.Sprint("things", i), []string{"create", "delete"}[i%2]}
			traffic.Requests, untouched[kind.Resource] = append(traffic.Requests, seenRequest{request: kind, Stage: []stage{atWork, atLeave}[i%2]}), true
		}
		for _, plan := range firstPlans(labelledSubject(), traffic, 1, earlyPlans) {
			g.Expect(checkSteps(plan.Steps)).To(Succeed())
			scenario.Walk(plan.Steps, func(step scenario.Step) {
				if step.Fault != nil && !strings.HasSuffix(plan.Name, "random") {
					delete(untouched, step.Fault.Match.Resource)
				}
			})
		}
		g.Expect(untouched).To(BeEmpty(), "of %d", kinds)
	}
}

func TestRandomPlansFavourWhatWasNotTried(t *testing.T) {
	favouring, forgetting := map[string]bool{}, map[string]bool{}
	for seed := range uint64(10) {
		with, without := newPlanner(Options{Subject: labelledSubject(), Seed: seed}, typicalTraffic()), newPlanner(Options{Subject: labelledSubject(), Seed: seed}, typicalTraffic())
		for range 40 {
			with.mostNovel()
			clear(without.tried)
			without.mostNovel()
			for feature := range with.tried {
				favouring[fmt.Sprint(seed, feature)] = true
			}
			for feature := range without.tried {
				forgetting[fmt.Sprint(seed, feature)] = true
			}
		}
	}
	NewWithT(t).Expect(len(favouring)).To(BeNumerically(">", len(forgetting)*11/10))
}

func TestShardsShareOutThePlans(t *testing.T) {
	g := NewWithT(t)
	plansOf := func(shard, shards int) (plans []*scenario.Scenario) {
		x := &exploration{Options: Options{Plans: 20, Shard: shard, Shards: shards}, stopped: t.Context()}
		x.planner = newPlanner(Options{Subject: labelledSubject(), Seed: 3}, typicalTraffic())
		for _, plan := x.take(); plan != nil; _, plan = x.take() {
			plans = append(plans, plan)
		}
		return plans
	}
	g.Expect(plansOf(1, 1)).To(HaveLen(20))
	g.Expect(slices.Concat(plansOf(1, 3), plansOf(2, 3), plansOf(3, 3))).To(ConsistOf(plansOf(1, 1)))
}

func TestTrafficIsLearnedWithoutNamesOrOrder(t *testing.T) {
	step := func(n int) history.Event { return history.Event{Step: &history.Step{Number: n}} }
	send := func(verb, resource, namespace string) history.Event {
		return history.Event{Request: &history.Request{Process: "manager", Verb: verb, Resource: resource, Namespace: namespace}}
	}
	events := []history.Event{
		send("get", "", ""), send("get", "configmaps", "system"),
		step(1), {Tenant: &history.Tenant{Namespace: "team-a", Change: history.Joined}},
		send("watch", "namespaces", ""), send("list", "pods", "team-a"), send("watch", "pods", "team-a"),
		step(2), send("create", "secrets", "team-a"), send("create", "roles", "team-a"), send("create", "events", "team-a"),
		step(3), send("create", "secrets", "team-a"), send("delete", "secrets", "team-a"),
		step(6), send("create", "secrets", "team-a"),
		step(10), send("delete", "roles", "team-a"), step(14), send("delete", "roles", "team-a"),
	}
	_, stageOfStep := cycle(labelledSubject())
	learned := trafficOf(&history.History{Events: events}, stageOfStep)
	g := NewWithT(t)
	g.Expect(learned.Requests).To(Equal([]seenRequest{
		{request: request{"manager", inTenant, "pods", "list"}, Stage: atJoin, Watched: true},
		{request: request{"manager", inTenant, "roles", "create"}, Stage: atJoin},
		{request: request{"manager", inTenant, "roles", "delete"}, Stage: atLeave, Later: []stage{atDelete}},
		{request: request{"manager", inTenant, "secrets", "create"}, Stage: atWork, Later: []stage{atUpdate}},
		{request: request{"manager", inTenant, "secrets", "delete"}, Stage: atWithdraw},
		{request: request{"manager", elsewhere, "configmaps", "get"}, Stage: atStart},
		{request: request{"manager", clusterWide, "namespaces", "list"}, Stage: atStart, Watched: true},
	}))
	withChance := trafficOf(&history.History{Events: append(events, send("get", "secrets", "team-a"))}, stageOfStep)
	g.Expect(withChance).NotTo(Equal(learned))
	g.Expect(withChance.commonWith(learned)).To(Equal(learned))
}

// The file is frozen, as the first release wrote it: every later one has to read it.
func TestTrafficOfTheFirstReleaseOpensWhole(t *testing.T) {
	const path = "testdata/v1/traffic.json"
	g, s := NewWithT(t), labelledSubject()
	s.Processes[0].Name = "controller"
	traffic, err := LoadTraffic(path, s)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.ReadFile(path)).To(MatchJSON(traffic.encode()))
}

func TestSavedTrafficIsReadBackOrRefused(t *testing.T) {
	g, path := NewWithT(t), filepath.Join(t.TempDir(), trafficFile)
	load := func(text string) (*Traffic, error) {
		g.Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
		return LoadTraffic(path, labelledSubject())
	}
	g.Expect(load(string(typicalTraffic().encode()))).To(HaveValue(Equal(typicalTraffic())))
	one := func(process, scope, verb, stage string) string {
		return fmt.Sprintf(`{"version": 1, "requests": [{"process": %q, "scope": %q, "resource": "pods", "verb": %q, "stage": %q}]}`, process, scope, verb, stage)
	}
	for text, complaint := range map[string]string{
		"steps: []":                              "is not a traffic.json",
		`{"version": 1, "scenarios": []}`:        "at least one request",
		one("ghost", "tenant", "get", "join"):    `no process "ghost"`,
		one("manager", "world", "get", "join"):   `unknown scope "world"`,
		one("manager", "tenant", "poke", "join"): "poke",
		one("manager", "tenant", "get", "later"): `unknown stage "later"`,
	} {
		g.Expect(load(text)).Error().To(MatchError(And(ContainSubstring(path), ContainSubstring(complaint))))
	}
}
