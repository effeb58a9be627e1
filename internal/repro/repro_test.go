package repro

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/controller/reference"
	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

func failing(violations ...result.Violation) result.Scenario {
	return result.Scenario{Verdict: result.Fail, Violations: violations}
}

func TestEveryBugHasAScenarioAndASymptom(t *testing.T) {
	g := NewWithT(t)
	g.Expect(reproductions(true)).To(HaveLen(len(reference.Bugs())))
	for _, bug := range reference.Bugs() {
		r := reproductions(true)[bug.Name]
		g.Expect(r.load()).Error().NotTo(HaveOccurred(), bug.Name)
		g.Expect(r.missing(result.Scenario{Verdict: result.Pass})).NotTo(BeEmpty(), bug.Name)
	}
}

func TestOnlyTheExpectedCheckAtTheExpectedStepReproduces(t *testing.T) {
	g := NewWithT(t)
	r := reproduction{symptoms: []symptom{at(4, check.WatchLeak), at(6, check.NotServed)}}
	leak := result.Violation{Check: check.WatchLeak, Step: 4}
	g.Expect(r.missing(failing(leak, result.Violation{Check: check.NotServed, Step: 6}))).To(BeEmpty())
	for _, other := range []result.Violation{leak, {Check: check.NotServed, Step: 2}, {Check: check.Crash, Step: 6}} {
		g.Expect(r.missing(failing(leak, other))).To(Equal("no not-served at step 6"))
	}
}

func TestOnlyARaceReproducesTheUnlockedMaps(t *testing.T) {
	g, r := NewWithT(t), reproductions(true)["unlocked-maps"]
	g.Expect(r.missing(failing(result.Violation{Check: check.DataRace, Step: 9, Message: "manager reported a data race"}))).To(BeEmpty())
	g.Expect(r.missing(failing(result.Violation{Check: check.Crash, Message: "manager panicked: fatal error: concurrent map writes"}))).To(BeEmpty())
	g.Expect(r.missing(failing(result.Violation{Check: check.Crash, Message: "manager exited by itself: exit status 3"}))).NotTo(BeEmpty())
}

func TestABugCountsOnlyIfReproducedAndFixed(t *testing.T) {
	g := NewWithT(t)
	broken, fixed := failing(result.Violation{Check: check.NotServed}), result.Scenario{Verdict: result.Pass}
	status := func(entry result.Scenario) int {
		return (&result.Report{Scenarios: []result.Scenario{entry}}).ExitCode()
	}
	g.Expect(conclude(broken, fixed, "").Expected).To(Equal(broken.Violations))
	g.Expect(status(conclude(broken, fixed, ""))).To(Equal(0))
	g.Expect(status(conclude(broken, fixed, "no watch-leak"))).To(Equal(3))
	g.Expect(status(conclude(broken, broken, ""))).To(Equal(1))
	g.Expect(status(conclude(broken, result.Scenario{Verdict: result.Inconclusive}, ""))).To(Equal(3))
}

func TestADescriptorLeakIsAskedForOnlyWhereItCanBeSeen(t *testing.T) {
	g := NewWithT(t)
	seen := failing(result.Violation{Check: check.WatchLeak, Step: 5}, result.Violation{Check: check.GoroutineLeak, Step: 25})
	g.Expect(reproductions(false)["informer-leak"].missing(seen)).To(BeEmpty())
	g.Expect(reproductions(true)["informer-leak"].missing(seen)).To(Equal("no fd-leak at step 25"))
}
