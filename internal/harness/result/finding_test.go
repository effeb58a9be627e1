package result

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestGroupShowsEachFindingByItsShortestScenario(t *testing.T) {
	leak, crash := Violation{Check: "watch-leak", Finding: "watch-leak-000001"}, Violation{Check: "crash", Finding: "crash-000002"}
	waived := func(v Violation) Violation {
		v.Waiver = "known"
		return v
	}
	series := waived(Violation{Check: "metric-leak", Finding: "metric-leak-000003"})
	NewWithT(t).Expect(Group([]Scenario{
		{Name: "long", Steps: 40, File: "long.yaml", Violations: []Violation{leak, leak}, Waived: []Violation{series}},
		{Name: "excused", Steps: 1, Waived: []Violation{waived(leak), series}},
		{Name: "short", Steps: 4, File: "short.yaml", Violations: []Violation{crash, leak}},
		{Name: "passes"},
	})).To(HaveExactElements(
		And(HaveField("ID", leak.Finding), HaveField("Scenarios", Equal([]string{"short", "long"})), HaveField("File", "short.yaml"), HaveField("Waiver", "")),
		HaveField("ID", crash.Finding),
		And(HaveField("ID", series.Finding), HaveField("Waiver", "known"), HaveField("Scenarios", HaveLen(2))),
	))
}
