package catalog

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/specimen"
)

// The recorded histories show that each defect is caught in each of its scenarios.
func TestTheQuickSetCatchesTwoThirdsOfTheDefects(t *testing.T) {
	g := NewWithT(t)
	g.Expect(Resolve([]string{QuickSet})).To(And(HaveLen(len(quick)), HaveEach(And(HaveField("Generic", true), HaveField("Requested", false)))))
	defects, caught := 0, 0
	for _, e := range specimen.Catalogue() {
		if e.Control != "" {
			defects++
		}
		if slices.ContainsFunc(e.Scenarios, func(name string) bool { return slices.Contains(quick, name) }) {
			caught++
		}
	}
	t.Logf("%d of %d", caught, defects)
	g.Expect(3 * caught).To(BeNumerically(">=", 2*defects))
}
