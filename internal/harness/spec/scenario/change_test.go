package scenario_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile/filetest"
)

func TestTheFrozenChangesOpenWholeAndSurvivePrinting(t *testing.T) {
	g, tenant := NewWithT(t), []string{"team-a"}
	frozen, err := scenario.Load("testdata/v1/changes.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	printed, err := scenario.Parse("printed.yaml", scenario.Print(frozen))
	g.Expect(err).NotTo(HaveOccurred())
	for _, sc := range []*scenario.Scenario{frozen, printed} {
		g.Expect(sc.Steps[2:]).To(HaveExactElements(
			HaveField("Touch", tenant),
			HaveField("Fault.Lag", time.Second),
			HaveField("Fault.Points", []scenario.Point{{Match: scenario.Match{Resource: "secrets/", Verbs: []string{"create"}}, After: 2}}),
			HaveField("Change", &scenario.Change{Namespaces: tenant, Probe: "cluster", Name: "grow"}),
			HaveField("Undo", tenant),
			And(HaveField("Rewind.Resource", "secrets"), HaveField("Rewind.Steps", ConsistOf(HaveField("Change.Together", true)))),
			HaveField("Rewind.Each", scenario.EachWatch),
			HaveField("Vary.Patches", []scenario.Object{{"spec": scenario.Object{"backup": nil}}, {"spec": scenario.Object{"names": []any{}, "owner": "$(NAME)"}}}),
			HaveField("Vary", &scenario.Vary{Namespaces: tenant}),
		))
	}
}

func TestSenselessChangesAreRefusedAtTheirLine(t *testing.T) {
	for step, want := range map[string]string{
		"change: {namespace: a, name: grow}":                                      ":4: the name of a change needs its probe",
		"change: {namespace: a, probe: p, name: grow, together: true}":            ":4: together is for a change without a name",
		"vary: {namespace: a, patches: [{spec: {}}]}":                             ":4: patches need the probe",
		"vary: {namespace: a, probe: p, patches: [{spec: $(NONCE)}]}":             ":4: ",
		"rewind: {process: all, each: watch, resource: pods, steps: [{work: a}]}": ":4: a rewind has each or a resource",
		"undo: b": ":4: ",
	} {
		_, err := parse(withSteps("join: a", step))
		filetest.WantError(t, err, want)
	}
}
