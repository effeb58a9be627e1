package scaffold_test

import (
	"maps"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile/filetest"
)

// charted returns a chart of the controller, with those dependencies and further files.
func charted(dependencies string, more map[string]string) map[string]string {
	files := map[string]string{
		"chart/Chart.yaml":       "{apiVersion: v2, name: echo, version: 1.0.0, dependencies: [" + dependencies + "]}",
		"chart/templates/a.yaml": controller,
	}
	maps.Copy(files, more)
	return files
}

func TestAMissingDependencyIsTurnedOff(t *testing.T) {
	g := NewWithT(t)
	s, remarks := echo(t, charted("{name: db, version: 1.0.0, condition: db.enabled}, {name: ui, version: 1.0.0, tags: [extras]}", nil))
	g.Expect(filetest.Read(t, s.File)).To(ContainSubstring("set: {db.enabled: false, tags.extras: false}"))
	g.Expect(remarks).To(ContainSubstring("TODO: the chart db is not in chart/charts, so it is turned off with db.enabled."))

	_, remarks = echo(t, charted("{name: db, version: 1.0.0}", nil))
	g.Expect(remarks).To(MatchRegexp("TODO: this could not be rendered: chart: it needs the chart db, .* helm dependency build"))
}

func TestTheWorkloadOfADependencyIsLeftOut(t *testing.T) {
	s, remarks := echo(t, charted("{name: far, alias: near, version: 1.0.0, repository: 'oci://example.com/acme'}, {name: own, version: 1.0.0}", map[string]string{
		"chart/charts/far/Chart.yaml":       "{apiVersion: v2, name: far, version: 1.0.0}",
		"chart/charts/far/templates/a.yaml": deployment("far", "{name: a, image: example.com/acme/far, command: [/controller]}"),
		"chart/charts/own/Chart.yaml":       "{apiVersion: v2, name: own, version: 1.0.0}",
		"chart/charts/own/templates/a.yaml": deployment("hooks", "{name: a}"),
	}))
	g := NewWithT(t)
	g.Expect(running(s)).To(Equal([]string{"echo echo ./bin/controller", "hooks hooks ./bin/hooks"}))
	g.Expect(remarks).To(ContainSubstring("Left out: echo-system/far, which belongs to a dependency"))
}

func TestCRDsAreFoundWhereTheChartLacksThem(t *testing.T) {
	widget := crd("Widget", "Namespaced")
	for want, more := range map[string]map[string]string{
		"crds.install is turned on": {
			"chart/values.yaml":        "{installCRDs: false, crds: {enabled: false, install: false}, debug: false}",
			"chart/templates/crd.yaml": "{{ if or .Values.debug .Values.installCRDs .Values.crds.install }}\n" + widget + "{{ end }}",
		},
		"the CRDs come from the chart extra": {"extra/Chart.yaml": "{apiVersion: v2, name: echo-crds, version: 1.0.0}", "extra/templates/a.yaml": widget},
		"the CRDs come from api/crds,":       {"api/crds/group/a.yaml": widget, "a-crd-tool/README": ""},
	} {
		s, remarks := echo(t, charted("", more))
		g := NewWithT(t)
		g.Expect(append(s.CRDs, s.Manifests...)).To(ContainElement(HaveKeyWithValue("kind", "CustomResourceDefinition")), want)
		g.Expect(remarks).To(ContainSubstring("Guessed: " + want))
	}
}

func bound(name, namespace string) string {
	return "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: " + name + "-" + namespace + "}, " +
		"subjects: [{kind: ServiceAccount, name: " + name + ", namespace: " + namespace + "}]}\n"
}

func kustomization(folder string, objects ...string) map[string]string {
	return map[string]string{folder + "/kustomization.yaml": "resources: [all.yaml]", folder + "/all.yaml": strings.Join(objects, "---\n")}
}

func TestTheNamespaceIsThatInWhichTheRBACBinds(t *testing.T) {
	g := NewWithT(t)
	s, remarks := echo(t, kustomization("install", controller, bound("scraper", "monitoring"), bound("default", "home")))
	g.Expect(s.Processes[0].ServiceAccount).To(Equal("home/default"))
	g.Expect(remarks).To(ContainSubstring("Guessed: the namespace is home"))

	_, remarks = echo(t, kustomization("install", controller, bound("default", "here"), bound("default", "there")))
	g.Expect(remarks).To(MatchRegexp("TODO: give install the namespace .* here and there"))
}

func TestTheSourceThatInstallsTheProjectIsChosen(t *testing.T) {
	files := map[string]string{
		"chart/Chart.yaml":       "{apiVersion: v2, name: store, version: 1.0.0}",
		"chart/templates/a.yaml": deployment("store", "{name: a, image: example.org/store}"),
	}
	maps.Copy(files, kustomization("install/addon", deployment("hooks", "{name: a}"), bound("default", "home")))
	maps.Copy(files, kustomization("install/whole", controller, bound("default", "home"), crd("Widget", "Namespaced")))
	_, remarks := echo(t, files)
	NewWithT(t).Expect(remarks).To(ContainSubstring("Guessed: install/whole is what installs the project."))
}

func TestNothingIsGuessedAboutAnOrdinaryKubebuilderProject(t *testing.T) {
	s := writeAndLoad(t, filetest.Folder(t, kustomized("cmd/main.go", manager)))
	NewWithT(t).Expect(filetest.Read(t, s.File)).NotTo(MatchRegexp("Guessed|Left out"))
}
