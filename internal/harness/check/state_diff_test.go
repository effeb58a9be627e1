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
	g.Expect(diffOfField([]history.ObjectContents{pod("x-db", "$-db", "small"), pod("x-web", "$-web"), pod("y-web", "$-web", "big")}, without, field)).
		To(Equal("pods x-web, field .metadata.annotations.size\n  - without faults: \"big\"\n  + after faults:   missing"))
	g.Expect(diffOfField(without, without, field)).To(BeEmpty())
	g.Expect(diffOfObjects([]history.ObjectContents{pod("x-web", "$-web"), pod("y-web", "$-web"), pod("x-cache", "$-cache")}, without, "pods")).
		To(Equal("\n  - without faults: $-db\n  + after faults:   x-cache"))
}
