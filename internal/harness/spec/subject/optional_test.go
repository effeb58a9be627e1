package subject_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile/filetest"
)

func TestWithoutOptionalCRDsNothingOfTheirKindsIsLeft(t *testing.T) {
	const monitor = "{apiVersion: monitoring.example.com/v1, kind: Monitor, metadata: {name: m}}"
	g, monitors := NewWithT(t), filetest.Read(t, frozenDir+"/optional/monitors.yaml")
	s, err := load(t, `crds: [own.yaml, {path: monitors.yaml, optional: true}]
manifests: all.yaml
tenant:
  join: {}
  probes:
    - {name: plain, expect: &secret {object: {apiVersion: v1, kind: Secret, metadata: {name: $(NAME)}}}}
    - name: both
      apply: [{apiVersion: v1, kind: ConfigMap, metadata: {name: $(NAME)}}]
      expect: [{object: &monitor `+monitor+`}, *secret]
      changes: [{name: c, patch: {data: {a: b}}, expect: [{object: *monitor}, *secret]}]
    - {name: expects, expect: {object: *monitor}}
    - {name: applies, apply: [*monitor], expect: *secret}
    - {name: pokes, poke: [*monitor], expect: *secret}
    - {name: other-group, expect: {object: {apiVersion: example.com/v1, kind: Monitor}}}`, map[string]string{
		"own.yaml": crd("own"), "monitors.yaml": monitors, "all.yaml": configMap("settings") + "---\n" + monitor + "\n---\n" + monitors,
	})
	g.Expect(err).NotTo(HaveOccurred())
	describe := func(s *subject.Subject) []string {
		lines := []string{namesOf(s.CRDs), namesOf(s.Manifests)}
		for _, p := range s.Tenant.Probes {
			line := p.Name
			for _, e := range p.Expectations() {
				line += " " + e.Object["kind"].(string)
			}
			lines = append(lines, line)
		}
		return lines
	}
	whole := describe(s)
	g.Expect(describe(s.WithoutOptionalCRDs())).To(HaveExactElements("own", "settings", "plain Secret", "both Secret", "other-group Monitor"))
	g.Expect(s.WithoutOptionalCRDs().ProbeNamed("both").Changes[0].Expect).To(HaveLen(1))
	g.Expect(s.ProbeNamed("both").Changes[0].Expect).To(HaveLen(2))
	g.Expect(describe(s)).To(And(Equal(whole), ContainElement("both Monitor Secret")), "the subject itself stays as it is")
}
