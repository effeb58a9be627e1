package subject_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

func TestEachPortHasItsListener(t *testing.T) {
	g := NewWithT(t)
	s, err := subject.Load("testdata/v1/replicas.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(s.Processes[0].Instances()).To(HaveExactElements("manager#1", "manager#2"))
	g.Expect(s.Processes[1].Instances()).To(HaveExactElements("gateway"))
	g.Expect(s.ListenerOf("PORT_HTTP")).To(Equal("manager"))
	g.Expect(s.ListenerOf("PORT_FRONT")).To(Equal("gateway"))
}
