package explore

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

func violating(checks ...string) result.Scenario {
	res := result.Scenario{Verdict: result.Pass}
	for _, id := range checks {
		res.Verdict, res.Violations = result.Fail, append(res.Violations, result.Violation{Check: id})
	}
	return res
}

func TestOnlyWhatComesAgainIsAViolation(t *testing.T) {
	g := NewWithT(t)
	confirmed := func(first result.Scenario, replays ...result.Scenario) result.Scenario {
		res, err := confirm(first, func() (next result.Scenario, _ error) {
			next, replays = replays[0], replays[1:]
			return next, nil
		})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(replays).To(BeEmpty())
		return res
	}
	outcome := func(verdict result.Verdict, violations, notes int) OmegaMatcher {
		return And(HaveField("Verdict", verdict), HaveField("Violations", HaveLen(violations)), HaveField("Notes", HaveLen(notes)))
	}
	pass := violating()
	g.Expect(confirmed(violating("a"), pass, pass, pass)).To(And(outcome(result.Pass, 0, 1), HaveField("Notes", HaveEach(HavePrefix("seen once in 4 runs")))))
	g.Expect(confirmed(violating("a"), pass, pass, violating("a"))).To(outcome(result.Fail, 1, 0))
	g.Expect(confirmed(violating("a", "b"), violating("a", "c"))).To(outcome(result.Fail, 1, 2))
	g.Expect(confirmed(violating("a"), violating("b"), violating("c"), violating("d"))).To(outcome(result.Inconclusive, 0, 4))
	g.Expect(confirmed(violating(check.Crash, "a"))).To(outcome(result.Fail, 1, 1))
	g.Expect(confirmed(violating("a"), pass, violating(check.DataRace))).To(And(outcome(result.Fail, 1, 1), HaveField("Violations", HaveEach(HaveField("Check", check.DataRace)))))
}

func TestAReliableFailureIsNotShrunkToAnOccasionalOne(t *testing.T) {
	g := NewWithT(t)
	always, sometimes, tries := failsOn(g, "join", "leave", "join"), failsOn(g, "join"), map[string]int{}
	subject := func(plan *scenario.Scenario) (*failure, error) {
		text := string(scenario.Print(plan))
		if tries[text]++; tries[text]%3 != 0 {
			return sometimes(plan)
		}
		return always(plan)
	}
	original, _ := always(written(g, noisyReadd))
	lucky, _, _, err := shrinkAndConfirm(original, subject, subject)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(always(lucky.scenario)).To(BeNil(), "one replay does not give it away")

	clear(tries)
	found, err := shrinkReliably(original, subject, subject)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(found.failures).To(Equal(allReplays))
	g.Expect(always(found.scenario)).NotTo(BeNil())
	g.Expect(describe(found.failure)).To(HaveLen(6))
}
