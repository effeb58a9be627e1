package scenario_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile/filetest"
)

func TestTheFrozenExpressionsOpenWholeAndMistakesAreRefused(t *testing.T) {
	g, text := NewWithT(t), filetest.Read(t, "testdata/v1/that.yaml")
	sc, err := scenario.Parse("that.yaml", []byte(text))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(scenario.Parse("that.yaml", scenario.Print(sc))).To(HaveField("Steps", HaveExactElements(
		HaveField("Join", HaveLen(1)), HaveField("Expect.That", "size(objects) == 3"), HaveField("Expect.That", `object.status.phase == "Failed"`),
	)))
	for _, c := range []struct{ old, mistake, want string }{
		{"== 3", "= 3", "that.yaml:4: that is no valid CEL"},
		{"object: {apiVersion: v1, kind: Pod, metadata: {namespace: team-a}}", "served: team-a", "that.yaml:4: that needs an object"},
		{`object.status.phase == "Failed"`, "size(objects) > 1", "that.yaml:5: absent asks about each object"},
	} {
		_, err := scenario.Parse("that.yaml", []byte(strings.Replace(text, c.old, c.mistake, 1)))
		filetest.WantError(t, err, c.want)
	}
}
