package trial

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/vars"
	"github.com/kubechurn/kubechurn/internal/longtest"
)

func TestASuccessorGetsTheNameOfAResultThatIsStillThere(t *testing.T) {
	g, s := NewWithT(t), specimenSubject(t, "cleaning")
	p := &s.Tenant.Probes[0]
	p.Apply[0], p.Expect.Object = vars.ReplaceObject(p.Apply[0], vars.Value, "same"), vars.ReplaceObject(p.Expect.Object, vars.Value, "same")
	res, err := shared.Run(t.Context(), s, parseSteps(t, `[{join: team-a}, {namesake: team-a}, {expect: {done: team-a}},
{stop: all}, {withdraw: team-a}, {namesake: team-a}, {start: all}, {expect: {done: team-a}}]`), Options{})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(res.Verdict).To(Equal(result.Pass))
	var names []string
	for _, e := range res.History.Events {
		if e.Work != nil && e.Work.Terms != nil {
			names = append(names, e.Work.Terms.Name)
		}
	}
	g.Expect(names[1:]).To(ContainElement(names[0]))
}

func TestAScenarioThatCannotUseOneNameTwiceDoesNotPass(t *testing.T) {
	longtest.Mark(t)
	const steps = `[{join: team-a}, {namesake: team-a}, {expect: {done: team-a}}, {stop: all}, {withdraw: team-a}, {namesake: team-a}, {start: all}]`
	g := NewWithT(t)
	held := reloaderSubject(t, reloader{}.run, "metadata: {name: $(NAME)}}]", "metadata: {name: $(NAME), finalizers: [example.com/hold]}}]")
	g.Expect(play(t, held, Options{}, steps)).To(verdict(result.Inconclusive, "its earlier input was still there"))

	s := specimenSubject(t, "cleaning")
	s.Tenant.Probes[0].GoneAfterDelete = false
	g.Expect(playBuiltin(t, s, "same-name-while-down")).To(verdict(result.Skipped, "its earlier result was still there"))
}

func TestTheCollectorIsGivenTimeToFreeAName(t *testing.T) {
	s := specimenSubject(t, "per-namespace")
	s.Tenant.Probes[0].GoneAfterDelete = false
	NewWithT(t).Expect(playBuiltin(t, s, "same-name-while-down")).To(verdict(result.Pass, ""))
}
