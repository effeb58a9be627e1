package explore

import (
	"errors"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

func written(g Gomega, steps string) *scenario.Scenario {
	plan, err := scenario.Parse("plan.yaml", []byte("version: 1\nsteps: ["+steps+"]"))
	g.Expect(err).NotTo(HaveOccurred())
	return reread(g, plan)
}

// failsOn stands for a subject that leaves team-a unserved once these things have happened to it.
func failsOn(g Gomega, trigger ...string) attempt {
	v := result.Violation{Check: check.NotServed, Namespace: firstTenant}
	return func(plan *scenario.Scenario) (*failure, error) {
		if !(cause{violations: []result.Violation{v}, trigger: trigger}).explains(plan.Steps, v) {
			return nil, nil
		}
		return &failure{scenario: reread(g, plan), violation: v}, nil
	}
}

func describe(f *failure) (steps []string) {
	scenario.Walk(f.scenario.Steps, func(step scenario.Step) { steps = append(steps, step.String()) })
	return steps
}

const noisyReadd = `{join: team-b}, {join: team-a}, {work: team-a}, {expect: {served: [team-a, team-b]}}, {restart: all},
  {gap: {match: {resource: namespaces}, steps: [{leave: team-a}]}}, {expect: {released: team-a}},
  {fault: {name: f, status: 500, times: 1}}, {join: team-a}, {expect: {fired: f}}, {expect: {served: [team-a, team-b]}}, {delete: team-b}`

func TestShrunkPlansStayValidAndStillFail(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		plan := drawPlans(t, drawSubject(t), 1)[0]
		// The cost of shrinking grows faster than a plan does, so long plans are cut short.
		plan.Steps = repair(plan.Steps[:min(len(plan.Steps), 10)])
		plan = reread(g, plan)
		trigger := slices.DeleteFunc(triggerOf(plan.Steps, firstTenant), func(string) bool { return rapid.Bool().Draw(t, "irrelevant") })
		fails := failsOn(g, trigger...)
		original, _ := fails(plan)
		before := string(scenario.Print(plan))

		shrunk, _, err := shrink(original, func(candidate *scenario.Scenario) (*failure, error) {
			g.Expect(checkSteps(candidate.Steps)).To(Succeed())
			return fails(candidate)
		})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(fails(shrunk.scenario)).NotTo(BeNil())
		g.Expect(countSteps(shrunk.scenario.Steps)).To(BeNumerically("<=", countSteps(plan.Steps)))
		g.Expect(string(scenario.Print(original.scenario))).To(Equal(before), "shrinking changed the original")
	})
}

func TestShrinkingKeepsTheCauseAndWhatWaitsForIt(t *testing.T) {
	g := NewWithT(t)
	fails := failsOn(g, "join", "leave", "join")
	original, _ := fails(written(g, noisyReadd))
	shrunk, minimal, err := shrink(original, fails)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(minimal).To(BeTrue())
	g.Expect(describe(shrunk)).To(Equal([]string{
		"join team-a", "expect served team-a", "leave team-a", "expect released team-a", "join team-a", "expect served team-a",
	}))
}

func TestAShortTimeoutAloneYieldsNoFinding(t *testing.T) {
	g := NewWithT(t)
	truly, withShortTimeouts := failsOn(g, "join", "leave", "join"), failsOn(g, "join")
	original, _ := truly(written(g, noisyReadd))
	found, _, confirmed, err := shrinkAndConfirm(original, withShortTimeouts, truly)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(confirmed).To(BeTrue())
	g.Expect(describe(found)).To(HaveLen(6))

	interrupted := func(*scenario.Scenario) (*failure, error) { return nil, errors.New("interrupted") }
	found, _, confirmed, err = shrinkAndConfirm(original, withShortTimeouts, interrupted)
	g.Expect(err).To(MatchError("interrupted"))
	g.Expect(confirmed).To(BeFalse())
	g.Expect(found).To(BeIdenticalTo(original))
}

func TestAFailureThatNeverComesAgainIsKeptWhole(t *testing.T) {
	g := NewWithT(t)
	original, _ := failsOn(g)(written(g, noisyReadd))
	never := failsOn(g, "never")
	found, _, confirmed, err := shrinkAndConfirm(original, never, never)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(confirmed).To(BeFalse())
	g.Expect(found).To(BeIdenticalTo(original))
}

func TestACauseExplainsOnlyItsOwnCheckAfterItsOwnTrigger(t *testing.T) {
	g := NewWithT(t)
	unserved := result.Violation{Check: check.NotServed, Namespace: "b"}
	leak := result.Violation{Check: check.WatchLeak, Namespace: "b"}
	known := []cause{{plan: "first", violations: []result.Violation{unserved}, trigger: []string{"join", "leave", "join"}}}
	recreated := written(g, `{join: [a, b]}, {restart: all}, {delete: b}, {join: b}`).Steps

	fresh, same := firstUnexplained(known, recreated, []result.Violation{unserved})
	g.Expect(fresh).To(BeNil())
	g.Expect(same.plan).To(Equal("first"))
	fresh, _ = firstUnexplained(known, recreated, []result.Violation{unserved, leak})
	g.Expect(fresh).To(HaveValue(Equal(leak)))
	fresh, _ = firstUnexplained(known, written(g, `{join: a}, {leave: a}, {join: b}`).Steps, []result.Violation{unserved})
	g.Expect(fresh).To(HaveValue(Equal(unserved)))
}
