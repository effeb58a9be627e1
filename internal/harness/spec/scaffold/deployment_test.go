package scaffold_test

import (
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile/filetest"
)

const (
	managerMain = `package main // "metrics-secure" "pprof-bind-address"`
	manager     = `{name: manager, command: [/manager], args: [--leader-elect, "--metrics-bind-address=:8443"]}`
	account     = `
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: own}, rules: [{apiGroups: [""], resources: [secrets], verbs: [get]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: editor}, rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: own}, roleRef: {kind: Role, name: own}, subjects: [{kind: ServiceAccount, name: default}]}
`
)

func deployment(name, containers string) string {
	return "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: " + name + "\nspec: {template: {spec: {containers: [" + containers + "] }}}\n"
}

func kustomized(mainFile, containers string) map[string]string {
	files := kubebuilder()
	delete(files, "cmd/main.go")
	files[mainFile] = managerMain
	files["config/manager/kustomization.yaml"] = "resources: [manager.yaml]"
	files["config/manager/manager.yaml"] = deployment("controller-manager", containers) + account
	files["config/default/kustomization.yaml"] = "{resources: [../manager], namespace: widgets-system}"
	return files
}

func TestAKubebuilderProjectRunsFromItsKustomization(t *testing.T) {
	g, dir := NewWithT(t), filetest.Folder(t, kustomized("cmd/main.go", manager))
	s := writeAndLoad(t, dir)
	p := s.Processes[0]
	g.Expect(p.WorkloadID).To(Equal("widgets-system/controller-manager"))
	g.Expect(p.Command).To(Equal([]string{"./bin/manager", "--pprof-bind-address=127.0.0.1:6060", "--metrics-secure=false"}))
	g.Expect(p.Ports).To(ConsistOf(6060, 8443))
	g.Expect(p.Env).To(BeEmpty(), "nothing is turned off")
	g.Expect(s.CRDs).To(HaveLen(2), "the kustomization holds none")
	g.Expect(filetest.Read(t, s.File)).To(ContainSubstring("go build -o bin/manager ./cmd\n"))
}

func TestAnOperatorSDKProjectRunsItsManagerAndNotItsProxy(t *testing.T) {
	g, files := NewWithT(t), kustomized("main.go", "{name: kube-rbac-proxy}, "+manager)
	files["main.go"] = "package main"
	// What goes into a bundle needs tools that are not here.
	files["config/manifests/kustomization.yaml"] = "resources: [bases/absent.yaml, ../default]"
	s := writeAndLoad(t, filetest.Folder(t, files))
	g.Expect(s.Processes[0].Workload.Container.Name).To(Equal("manager"))
	g.Expect(s.Processes[0].Command).To(Equal([]string{"./bin/manager"}), "it defines none of the flags")
	g.Expect(filetest.Read(t, s.File)).To(And(MatchRegexp(`go build -o bin/manager "?\."?\n`), Not(ContainSubstring("could not be rendered"))))
}

func TestANamespacedProjectIsWidenedByItsOwnRules(t *testing.T) {
	g := NewWithT(t)
	dir := filetest.Folder(t, kustomized("cmd/main.go", "{name: manager, env: [{name: WATCH_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}]}"))
	s := writeAndLoad(t, dir)
	g.Expect(s.Processes[0].Env).To(Equal(map[string]string{"WATCH_NAMESPACE": ""}))
	g.Expect(s.Manifests).To(ContainElement(HaveKeyWithValue("kind", "ClusterRoleBinding")))
	g.Expect(filetest.Read(t, filepath.Join(dir, "kubechurn-rbac.yaml"))).To(And(ContainSubstring("secrets"), Not(ContainSubstring("pods"))))
}

func helmProject() map[string]string {
	return map[string]string{
		"cmd/cli/main.go":                     "package main",
		"cmd/echod/main.go":                   "package main",
		"charts/echo/Chart.yaml":              "{apiVersion: v2, name: echo, version: 1.0.0}",
		"charts/echo/templates/a.yaml":        deployment("dashboard", "{name: web}"),
		"charts/echo/templates/operator.yaml": deployment("{{ .Release.Name }}-operator", "{name: main, command: [/bin/echod, serve, $(NODE)], ports: [{name: http-metrics, containerPort: 9090}]}"),
	}
}

func TestAHelmProjectRunsFromItsChart(t *testing.T) {
	g := NewWithT(t)
	s := writeAndLoad(t, filetest.Folder(t, helmProject()))
	g.Expect(s.Processes[0].WorkloadID).To(Equal("echo-system/echo-operator"))
	g.Expect(s.Processes[0].Command).To(Equal([]string{"./bin/manager", "serve", "$$(NODE)"}))
	g.Expect(s.Processes[0].Ports).To(ConsistOf(9090))
	g.Expect(filetest.Read(t, s.File)).To(ContainSubstring("go build -o bin/manager ./cmd/echod\n"))
}

func TestAChartThatCannotBeRenderedIsNamedInAComment(t *testing.T) {
	files := helmProject()
	files["charts/echo/templates/a.yaml"] = `{{ fail "set\nimage" }}`
	s := writeAndLoad(t, filetest.Folder(t, files))
	_, comment, _ := strings.Cut(filetest.Read(t, s.File), "# TODO: this could not be rendered: ")
	NewWithT(t).Expect(comment).To(MatchRegexp(`^charts/echo: .*templates/a.yaml.*set image\n`))
}
