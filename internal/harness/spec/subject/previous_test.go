package subject_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile/filetest"
)

// workload is a manifest whose one container is named main. Its spec starts with the given fields.
func workload(kind, name, fields string) string {
	return fmt.Sprintf("{apiVersion: apps/v1, kind: %s, metadata: {name: %s}, spec: {%s template: {spec: {containers: [{name: main}]}}}}\n", kind, name, fields)
}

func TestTheFrozenReleasesOpenWholeHoweverTheyAreSaved(t *testing.T) {
	for name, data := range filetest.Variants(t, filetest.Read(t, frozenDir+"/releases.yaml")) {
		t.Run(name, func(t *testing.T) {
			g, s := NewWithT(t), mustParse(t, string(data))
			g.Expect(namesOf(s.CRDs)).To(Equal("tenants.example.com monitors.monitoring.example.com"))
			g.Expect(namesOf(s.OptionalCRDs)).To(Equal("monitors.monitoring.example.com"))
			g.Expect(s.HasPrevious()).To(BeTrue())
			g.Expect(s.Previous().Processes).To(ConsistOf(And(
				HaveField("Command", []string{"./bin/manager-1.4"}), HaveField("Args", []string{"--legacy"}), HaveField("Env", map[string]string{"LEGACY": "true"}),
				HaveField("ServiceAccount", "blue-system/old-account"), HaveField("Workload.Container.Args", []string{"--old"}))))
			g.Expect(s.Processes).To(ConsistOf(And(
				HaveField("Command", []string{"./bin/manager"}), HaveField("Args", []string{"--new"}), HaveField("Env", map[string]string{"MODE": "new"}),
				HaveField("ServiceAccount", "blue-system/from-file"))))
		})
	}
}

func TestWhatPreviousLeavesOutIsAsForThePresentRelease(t *testing.T) {
	for previous, want := range map[string]string{
		"{command: [old]}": "[old] [--new] map[A:new]",
		"{args: [--old]}":  "[run] [--old] map[A:new]",
		"{args: []}":       "[run] [] map[A:new]",
		"{env: {B: old}}":  "[run] [--new] map[B:old]",
		"{env: {}}":        "[run] [--new] map[]",
	} {
		s, err := load(t, "manifests: app.yaml\nprocesses: [{name: a, workload: app, command: [run], args: [--new], env: {A: new}, previous: "+previous+"}]",
			map[string]string{"app.yaml": workload("Deployment", "app", "")})
		g := NewWithT(t)
		g.Expect(err).NotTo(HaveOccurred())
		p := s.Previous().Processes[0]
		g.Expect(fmt.Sprint(p.Command, p.Args, p.Env)).To(Equal(want), previous)
		g.Expect(namesOf(s.Previous().Manifests)).To(Equal("Deployment/app"), previous)
	}
	NewWithT(t).Expect(mustParse(t, withProcess("")).HasPrevious()).To(BeFalse())
}

func TestThePreviousManifestsAreThoseOfAllProcessesAndReplaceCRDsByName(t *testing.T) {
	g := NewWithT(t)
	s, err := load(t, `crds: crds.yaml
manifests: new.yaml
processes:
  - {name: a, command: [run], previous: {manifests: old.yaml}}
  - {name: b, command: [run], workload: app}
  - {name: c, command: [run], previous: {manifests: old.yaml}}`, map[string]string{
		"crds.yaml": crd("changed") + "---\n" + crd("same"),
		"new.yaml":  workload("Deployment", "app", ""),
		"old.yaml":  workload("StatefulSet", "app", "") + "---\n" + crd("changed"),
	})
	g.Expect(err).NotTo(HaveOccurred())
	before := s.Previous()
	g.Expect([]string{namesOf(before.CRDs), namesOf(before.Manifests), before.Processes[1].Workload.Kind}).To(HaveExactElements("same", "StatefulSet/app changed", "StatefulSet"))
	g.Expect([]string{namesOf(s.CRDs), namesOf(s.Manifests), s.Processes[1].Workload.Kind}).To(HaveExactElements("changed same", "Deployment/app", "Deployment"))
}

func TestMistakesInPreviousAreRefusedAtTheirLine(t *testing.T) {
	for previous, want := range map[string]string{
		"comand: [old]":           `subject.yaml:9: unknown key "comand"`,
		"command: old":            "subject.yaml:9: command must be a list",
		"command: ['']":           "subject.yaml:9: the command must start with a program",
		"args: [$(NAMESPACE)]":    "subject.yaml:9: $(NAMESPACE) cannot be used here",
		"env: {A=B: c}":           `subject.yaml:9: "A=B" is not the name of an environment variable`,
		"manifests: missing.yaml": "subject.yaml:9: ",
		"manifests: renamed.yaml": `subject.yaml:5: in the previous release, the manifests hold no workload "app"`,
		"manifests: sidecar.yaml": "subject.yaml:5: in the previous release, ",
	} {
		app := workload("Deployment", "app", "")
		_, err := load(t, "manifests: app.yaml\nprocesses:\n- name: a\n  workload: app\n  container: main\n  command: [run]\n  previous:\n    "+previous, map[string]string{
			"app.yaml": app, "renamed.yaml": workload("Deployment", "earlier", ""), "sidecar.yaml": strings.Replace(app, "main", "sidecar", 1),
		})
		filetest.WantError(t, err, want)
	}
}

func TestAStrategyHasKubernetesDefaultsAndRounding(t *testing.T) {
	inTurn, recreates := subject.Strategy{}, subject.Strategy{Recreates: true}
	surges, awaitsReady := subject.Strategy{Surges: true}, subject.Strategy{Surges: true, AwaitsReady: true}
	for _, c := range []struct {
		kind, strategy string
		replicas       int
		want           subject.Strategy
	}{
		{"Deployment", "{}", 1, awaitsReady},
		{"Deployment", "{}", 3, awaitsReady},
		{"Deployment", "{}", 4, surges},
		{"Deployment", "{type: Recreate}", 1, recreates},
		{"Deployment", "{rollingUpdate: {maxUnavailable: 1}}", 1, surges},
		{"Deployment", "{rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}", 1, inTurn},
		{"Deployment", "{rollingUpdate: {maxSurge: 0}}", 1, inTurn},
		{"Deployment", "{rollingUpdate: {maxSurge: 1%, maxUnavailable: 99%}}", 1, awaitsReady},
		{"Deployment", "{rollingUpdate: {maxUnavailable: 50%}}", 2, surges},
		{"StatefulSet", "{}", 1, inTurn},
	} {
		s, err := load(t, "manifests: app.yaml\nprocesses: [{name: a, workload: app, command: [run]}]", map[string]string{"app.yaml": workload(c.kind, "app", "strategy: "+c.strategy+",")})
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		s.Processes[0].Replicas = c.replicas
		wantEqual(t, fmt.Sprint(c), s.Processes[0].Strategy(), c.want)
	}
	wantEqual(t, "without a workload", subject.Process{}.Strategy(), recreates)
}
