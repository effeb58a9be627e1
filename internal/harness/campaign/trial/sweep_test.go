package trial

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// countingRuns counts the runs that begin with a join.
func countingRuns(options Options, runs *int) Options {
	options.OnStep = func(text string) {
		if strings.HasPrefix(text, "join") {
			*runs++
		}
	}
	return options
}

func TestPointsThatPassTogetherTakeOneRunAndTheSurveyKnowsThem(t *testing.T) {
	g, s, runs := NewWithT(t), specimenSubject(t, "accounts"), 0
	const steps = "[{fault: {name: error, each: write, together: true, status: 500, times: 1}}, {join: team-a}, {expect: {served: team-a}}]"
	learned := play(t, s, countingRuns(Options{Generic: true}, &runs), steps)
	g.Expect(learned).To(And(HaveField("Verdict", result.Pass), HaveField("Tried", HaveLen(2))))
	g.Expect(runs).To(Equal(2), "one without faults, and one with both points")

	options := Options{Generic: true, Shared: &Shared{}}
	g.Expect(shared.Survey(t.Context(), s, options)).To(Succeed())
	runs = 0
	g.Expect(play(t, s, countingRuns(options, &runs), steps).Tried).To(Equal(learned.Tried))
	g.Expect(runs).To(Equal(1))
	unsent := parseSteps(t, "[{join: team-a}, {expect: {served: team-a}}, {fault: {name: f, each: write, match: {verbs: [create]}, status: 500, times: 1}}, {leave: team-a}]")
	g.Expect(shared.Outline(s, unsent, options).Inapplicable).To(HaveField("Reason", ContainSubstring("never sends")))
}

func TestAFailedSweepIsReplayedAtItsFailingPointAlone(t *testing.T) {
	g, s := NewWithT(t), specimenSubject(t, "leak-behind-another-write")
	options := Options{OnFailure: Stop}
	swept := play(t, s, options, `[{join: team-a}, {expect: {served: team-a}}, {repeat: {times: 5, steps: [
		{fault: {name: error, each: write, together: true, status: 500, times: 1}}, {expect: {served: team-a}}, {heal: error}]}}]`)
	g.Expect(swept).To(violates(check.GoroutineLeak))

	replay, err := scenario.Parse("replay.yaml", swept.Narrowed)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(UsesSurvey(replay)).To(BeFalse(), string(swept.Narrowed))
	g.Expect(runBriefly(t, s, replay, options).Violations).To(ContainElement(HaveField("Finding", swept.Violations[0].Finding)))
}

func TestManyPointsAreSpreadEvenlyOverFewRuns(t *testing.T) {
	for points, perRun := range map[int]int{1: 1, 6: 6, 7: 4, 13: 5} {
		NewWithT(t).Expect(pointsPerRun(&scenario.Fault{Together: true}, points)).To(Equal(perRun))
	}
}
