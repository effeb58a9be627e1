package subject_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile/filetest"
)

const frozenChanges = "testdata/v1/changes.yaml"

func TestTheFrozenChangesOpenWholeAndFindTheirInputs(t *testing.T) {
	g := NewWithT(t)
	s, err := subject.Load(frozenChanges)
	g.Expect(err).NotTo(HaveOccurred())
	p := s.ProbeNamed("cluster")
	grow, noBackups, relabel := p.ChangeNamed("grow"), p.ChangeNamed("no-backups"), p.ChangeNamed("relabel")
	g.Expect(noBackups.Patch).To(Equal(scenario.Object{"spec": scenario.Object{"backup": nil}}))
	g.Expect([]int{p.InputFor(grow.Patch), p.InputFor(noBackups.Patch), p.InputFor(relabel.Patch)}).To(Equal([]int{1, 1, 0}))

	g.Expect(p.After(grow)).To(And(HaveField("Expect", grow.Expect[0]), HaveField("GoneAfterDelete", false)))
	g.Expect(p.After(noBackups).Expect.Object).To(Equal(scenario.Object{"apiVersion": "example.com/v1", "kind": "Database", "metadata": scenario.Object{"name": "$(NAME)"}}))

	sc, err := scenario.Parse("s.yaml", []byte("{version: 1, steps: [{join: a}, {change: {namespace: a, probe: cluster, name: grw}}]}"))
	g.Expect(err).NotTo(HaveOccurred())
	filetest.WantError(t, s.Accepts(sc), `has no change "grw"; did you mean "grow"?`)
}

func TestMistakesInChangesAreRefusedAtTheirLine(t *testing.T) {
	for edit, want := range map[[2]string]string{
		{"name: no-backups", "name: Grow"}:              `:15: there is already a change named "Grow"`,
		{"patch: {kind: Secret,", "patch: {kind: Pod,"}: ":16: this patch fits none of the probe's inputs",
		{"name: $(NAME)-login", "name: login"}:          ":16: this patch fits none of the probe's inputs",
		{"patch: {spec: {size: 3}}", "patch: [size]"}:   ":13: patch must be a map",
		{"{replicas: 3}}}", "{}}, changed: spec.size}"}: ":14: a change cannot expect changed",
		{", patch: {spec: {backup: null}}}", "}"}:       "has no patch",
	} {
		_, err := subject.Parse("s.yaml", t.TempDir(), []byte(strings.Replace(filetest.Read(t, frozenChanges), edit[0], edit[1], 1)))
		filetest.WantError(t, err, want)
	}
}
