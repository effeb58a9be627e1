package check

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

func TestADifferenceNamesItsObjectAndShowsBothValues(t *testing.T) {
	const field = "pods .metadata.annotations.size"
	pod := func(name, role string, values ...string) history.ObjectContents {
		o := history.ObjectContents{Resource: "pods", Name: name, Role: role, Fields: map[string]history.FieldValue{}}
		if values != nil {
			o.Fields[field] = history.FieldValue{Digest: uint64(len(values[0])), Values: values}
		}
		return o
	}
	without := []history.ObjectContents{pod("a-web", "$-web", "big"), pod("b-web", "$-web", "big"), pod("a-db", "$-db", "small")}
	g := NewWithT(t)
	g.Expect(wordingFor(&history.History{}).diffOfField([]history.ObjectContents{pod("x-db", "$-db", "small"), pod("x-web", "$-web"), pod("y-web", "$-web", "big")}, without, field)).
		To(Equal("pods x-web, field .metadata.annotations.size\n  - without faults: \"big\"\n  + after faults:   missing"))
	g.Expect(wordingFor(&history.History{}).diffOfField(without, without, field)).To(BeEmpty())
	g.Expect(wordingFor(&history.History{}).diffOfObjects([]history.ObjectContents{pod("x-web", "$-web"), pod("y-web", "$-web"), pod("x-cache", "$-cache")}, without, "pods")).
		To(Equal("\n  - without faults: $-db\n  + after faults:   x-cache"))
}

func TestOnlyACommandThatEveryBaselineRanIsMissed(t *testing.T) {
	ran := func(initialise, poll int) map[string]history.Command {
		return map[string]history.Command{"a": {Role: "$-0", Pods: initialise, Line: "initdb"}, "b": {Role: "$-0", Pods: poll, Line: "status"}}
	}
	g, baselines := NewWithT(t), []history.Contents{{Commands: ran(2, 2)}, {Commands: ran(2, 1)}}
	compareCommands := func(commands map[string]history.Command) []difference {
		c := comparison{got: history.Contents{Commands: commands}, baselines: baselines}
		c.compareCommands()
		return c.differences
	}
	g.Expect(compareCommands(ran(3, 0))).To(BeEmpty())
	missed := compareCommands(ran(1, 2))
	g.Expect(missed).To(HaveLen(1))
	g.Expect(missed[0].text).To(Equal("initdb was run in 1 of the Pods $-0 after faults, and in 2 without"))
}
