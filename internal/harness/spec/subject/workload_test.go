package subject_test

import (
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile/filetest"
)

func TestTheFrozenWorkloadOpensWholeHoweverItIsSaved(t *testing.T) {
	for name, data := range filetest.Variants(t, filetest.Read(t, frozenDir+"/workload.yaml")) {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			s, err := subject.Parse("workload.yaml", frozenDir, data)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(s.Manifests).To(ContainElement(HaveKeyWithValue("metadata", object{"name": "settings", "namespace": "overlaid"})))

			manager, proxy, oldTimer := s.Processes[0], s.Processes[1], s.Processes[2]
			g.Expect(s.Processes).To(HaveEach(HaveField("Pod", true)))
			g.Expect(manager.Workload.Container.Args).To(Equal([]string{"--log=debug"}))
			g.Expect(manager.ServiceAccount).To(Equal("blue-system/from-file"))
			g.Expect(manager.Args).To(BeNil())
			g.Expect(manager.PodPort("PORT_ROUTER")).To(Equal(8888))
			g.Expect(manager.PodPort(strings.Trim(strings.TrimPrefix(strings.TrimSuffix(manager.Metrics.URL, "/metrics"), "http://127.0.0.1:"), "$()"))).To(Equal(8080))
			g.Expect(proxy.Workload.Container.Name).To(Equal("proxy"))
			g.Expect(proxy.ServiceAccount).To(Equal("other/account"))
			g.Expect(proxy.Args).To(Equal([]string{}))
			g.Expect(oldTimer.Workload).To(BeNil())
		})
	}
}

// Their charts are not here, so they cannot be loaded.
func TestThePublicControllersFilesFitTheSchema(t *testing.T) {
	g, check := NewWithT(t), filetest.SchemaCheck(t, subject.Schema())
	paths, err := filepath.Glob("../../../../examples/public/*.yaml")
	g.Expect(paths, err).NotTo(BeEmpty())
	for _, path := range paths {
		g.Expect(check(filetest.Read(t, path))).To(Succeed(), path)
	}
}

func TestBadWorkloadsAndSourcesAreRefused(t *testing.T) {
	const deployment = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: app, namespace: NS}, spec: {template: {spec: {containers: [{name: main}]}}}}\n---\n"
	dir := filetest.Folder(t, map[string]string{
		"two.yaml":                 strings.Replace(deployment, "NS", "a", 1) + strings.Replace(deployment, "NS", "b", 1),
		"malformed.yaml":           strings.Replace(deployment, "{name: main}", "{name: main, args: text}", 1),
		"list.yaml":                "\n- a",
		"none.yaml":                configMap("a"),
		"empty/Chart.yaml":         "{apiVersion: v2, name: empty, version: 1.0.0}",
		"broken/Chart.yaml":        "{apiVersion: v2, name: broken, version: 1.0.0}",
		"broken/templates/cm.yaml": "\n{{ required \"say which image\" .Values.image }}",
	})
	process := func(manifest, keys string) string {
		return "manifests: [" + manifest + "]\nprocesses:\n- name: manager\n  command: [run]\n  " + keys
	}
	for text, want := range map[string]string{
		"manifests: [{helm: empty, kustomize: empty}]":     ":2: ",
		"manifests: [{kustomize: empty, release: r}]":      ":2: release goes only with helm",
		"manifests: [{helm: empty, namespace: Blue}]":      `:2: "Blue" is not the name of a namespace`,
		"manifests: [{helm: empty}]":                       `:2: "empty" renders no Kubernetes objects`,
		"manifests:\n- helm: empty\n  values: [gone.yaml]": `:4: "` + dir + `/gone.yaml" does not exist`,
		"manifests: [{helm: empty, values: list.yaml}]":    `:2: "empty" cannot be rendered: ` + dir + "/list.yaml:2: a chart's values must be a map",
		"manifests: [{helm: broken}]":                      `:2: "broken" cannot be rendered: execution error at (broken/templates/cm.yaml:2:3): say which image`,
		"manifests: [{kustomize: empty}]":                  `:2: "empty" cannot be rendered: `,

		process("none.yaml", "workload: app"):                    ":6: the manifests hold no Deployment or StatefulSet",
		process("malformed.yaml", "workload: app"):               ":6: Deployment NS/app is malformed",
		process("two.yaml", "workload: app"):                     `:6: the manifests hold more than one workload "app"`,
		process("two.yaml", "workload: a/apps"):                  `:6: the manifests hold no workload "a/apps"; did you mean "a/app"?`,
		process("two.yaml", "workload: a/app\n  container: man"): `:7: Deployment a/app has no container "man"; did you mean "main"?`,
		process("two.yaml", "workload: a/app\n  pod: false"):     ":7: a workload always runs as a Pod",
		process("two.yaml", "container: main"):                   ":6: container needs a workload",
		process("two.yaml", "ports: {A: 80}"):                    ":6: ports are those of a Pod",
		process("two.yaml", "pod: true\n  ports: {A-B: 80}"):     `:7: "A-B" cannot be part of a variable`,
		process("two.yaml", "pod: true\n  ports: {A: 65536}"):    ":7: ",

		"processes:\n- {name: a, pod: true, command: [a, $(PORT_X)]}\n- {name: b, command: [b, $(PORT_X)]}": ":3: the Pod a and another process both use $(PORT_X)",
	} {
		_, err := subject.Parse("s.yaml", dir, []byte(file(text)))
		filetest.WantError(t, err, "s.yaml"+want)
	}
}
