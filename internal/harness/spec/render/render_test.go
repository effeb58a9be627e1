package render_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubechurn/kubechurn/internal/harness/spec/render"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile/filetest"
)

func named(kind, name string) string {
	return "apiVersion: v1\nkind: " + kind + "\nmetadata:\n  name: " + name + "\n"
}

func listed(objects []map[string]any) (names []string) {
	for _, object := range objects {
		o := unstructured.Unstructured{Object: object}
		names = append(names, o.GetKind()+" "+o.GetNamespace()+"/"+o.GetName())
	}
	return names
}

func chart(t *testing.T, files map[string]string) string {
	all := map[string]string{"Chart.yaml": "{apiVersion: v2, name: echo, version: 1.0.0}"}
	maps.Copy(all, files)
	return filetest.Folder(t, all)
}

// unvisited returns the URL of a server that fails the test if it is asked anything.
func unvisited(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was fetched", r.URL) }))
	t.Cleanup(server.Close)
	return server.URL
}

func TestAChartGivesWhatAnInstallWouldCreate(t *testing.T) {
	hook := func(name string) string {
		return named("Secret", name) + "  annotations: {helm.sh/hook: " + name + "}\n---\n"
	}
	dir := chart(t, map[string]string{
		"Chart.yaml":                   "{apiVersion: v2, name: echo, version: 1.0.0, dependencies: [{name: used, version: 1.0.0}, {name: idle, version: 1.0.0, condition: idle.enabled}]}",
		"values.yaml":                  "idle: {enabled: false}",
		"crds/echoes.yaml":             named("CustomResourceDefinition", "echoes"),
		"templates/NOTES.txt":          "Thanks: [",
		"templates/_helpers.tpl":       `{{ define "name" }}{{ .Release.Name }}{{ end }}`,
		"templates/a.yaml":             named("ConfigMap", `{{ include "name" . }}`) + "---\n# nothing\n---\n" + named("ConfigMap", "placed") + "  namespace: first\n  namespace: second\n",
		"templates/hooks.yaml":         hook("pre-install") + hook("test") + hook("pre-delete"),
		"templates/issuer.yaml":        `{{ if .Capabilities.APIVersions.Has "cert-manager.io/v1" }}` + named("Issuer", "self") + "{{ end }}",
		"templates/list.yaml":          "{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: ClusterRole, metadata: {name: item}}]}",
		"charts/used/Chart.yaml":       "{apiVersion: v2, name: used, version: 1.0.0}",
		"charts/used/templates/a.yaml": named("Service", "used"),
		"charts/idle/Chart.yaml":       "{apiVersion: v2, name: idle, version: 1.0.0}",
		"charts/idle/templates/a.yaml": named("Service", "idle"),
	})
	objects, err := render.Helm(render.Release{Chart: dir, Namespace: "home"})
	NewWithT(t).Expect(listed(objects), err).To(Equal([]string{
		"CustomResourceDefinition /echoes", "Secret home/pre-install", "ConfigMap home/echo", "ConfigMap second/placed", "Service home/used", "Issuer home/self", "ClusterRole /item",
	}))
}

func TestLaterValuesWinHoweverTheyAreSaved(t *testing.T) {
	for name, first := range filetest.Variants(t, "a: {b: first, c: first, d: first}\n") {
		if strings.HasPrefix(name, "JSON with tabs") {
			continue // Helm refuses a tab before the first bracket.
		}
		dir := chart(t, map[string]string{
			"values.yaml": "a: {b: own, c: own, d: own, e: own}", "first.yaml": string(first), "second.yaml": "a: {c: second, d: second}",
			"templates/a.yaml": named("ConfigMap", `{{ with .Values.a }}{{ .b }}.{{ .c }}.{{ .d }}.{{ .e }}{{ end }}.{{ kindOf .Values.on }}`),
		})
		objects, err := render.Helm(render.Release{
			Chart: dir, ValueFiles: []string{filepath.Join(dir, "first.yaml"), filepath.Join(dir, "second.yaml")}, Set: set(t, "{a.d: 'x,y', on: true}"),
		})
		NewWithT(t).Expect(listed(objects), err).To(ConsistOf("ConfigMap default/first.second.x,y.own.bool"), name)
	}
}

func set(t *testing.T, text string) *yamlfile.Node {
	n, err := yamlfile.Document("set", []byte(text))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return n
}

// shown returns what a template prints under a file of values and a set.
func shown(t *testing.T, template, values, setText string) any {
	dir := chart(t, map[string]string{"ci.yaml": values, "templates/a.yaml": named("ConfigMap", "a") + "shown: |-\n  " + template})
	objects, err := render.Helm(render.Release{Chart: dir, ValueFiles: []string{filepath.Join(dir, "ci.yaml")}, Set: set(t, setText)})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return objects[0]["shown"]
}

func TestValuesHaveTheTypesThatHelmGivesThem(t *testing.T) {
	const template = `{{ range .Values }}{{ printf "%T=%v " . . }}{{ end }}.`
	g := NewWithT(t)
	g.Expect(shown(t, template, "a: 1\na: 2\nname: 7\nnamespace: false\n", "{}")).To(Equal("float64=2 float64=7 bool=false ."))
	g.Expect(shown(t, template, "", `{a: 1000670000, b: '1', c: 1.10, d: off, e: '{x,\y}', f: '', namespace: false}`)).
		To(Equal(`int64=1000670000 string=1 string=1.10 bool=false string={x,\y} string= bool=false .`))
	g.Expect(shown(t, "{{ toJson .Values }} {{ .Values.m.uid }}", "{l: [1, 2, 3, 4], m: {old: 1}}", "{l: [{k: v}, '', [1]], m: {a.b/c: d, uid: 1000670000}}")).
		To(Equal(`{"l":[{"k":"v"},"",[1]],"m":{"a.b/c":"d","uid":1000670000}} 1000670000`))
}

func TestADocumentMayStartOnTheLineOfItsSeparator(t *testing.T) {
	dir := chart(t, map[string]string{"templates/a.yaml": named("Secret", "a") + "---\n{{- if true -}}\n" + named("Secret", "b") + "{{ end }}"})
	objects, err := render.Helm(render.Release{Chart: dir})
	NewWithT(t).Expect(listed(objects), err).To(ConsistOf("Secret default/a", "Secret default/b"))
}

func TestAChartSeesTheKindsOfItsServer(t *testing.T) {
	dir := chart(t, map[string]string{
		"crds/a.yaml": named("CustomResourceDefinition", "a") + "spec: {group: own, names: {kind: A}, versions: [{name: v1, served: true}, {name: v2, served: false}]}",
		"templates/a.yaml": `{{ range list "own/v1/A" "own/v2" "earlier/v1" "policy/v1beta1" "resource.k8s.io/v1" }}{{ if $.Capabilities.APIVersions.Has . }}` +
			"\n---\n" + named("Namespace", "{{ . }}") + "{{ end }}{{ end }}",
	})
	for version, more := range map[string][]string{"1.33": nil, "1.34.1": {"Namespace /resource.k8s.io/v1"}} {
		objects, err := render.Helm(render.Release{Chart: dir, Kubernetes: version, CustomKinds: []schema.GroupVersionKind{{Group: "earlier", Version: "v1", Kind: "B"}}})
		NewWithT(t).Expect(listed(objects), err).To(ConsistOf(append(more, "CustomResourceDefinition /a", "Namespace /own/v1/A", "Namespace /earlier/v1")))
	}
}

func TestAChartsErrorNamesTheFileAndTheCause(t *testing.T) {
	for want, files := range map[string]map[string]string{
		`echo/templates/a.yaml:2\): function "nonesuch" not defined`:   {"templates/a.yaml": "\n{{ nonesuch }}"},
		`(?s)echo/templates/a.yaml:1:.*nil pointer`:                    {"templates/a.yaml": "{{ .Values.a.b }}"},
		`echo/templates/a.yaml: .*line 2`:                              {"templates/a.yaml": "a: b\n  c: d"},
		`echo/templates/a.yaml renders: a Secret has no metadata.name`: {"templates/a.yaml": named("Secret", "{{ .Values.name }}")},
		`crds/a.yaml: an object lacks its apiVersion`:                  {"crds/a.yaml": "a: b"},
		`(?s)schema.*missing property 'image'`:                         {"values.schema.json": `{"$schema": "http://json-schema.org/draft-07/schema#", "required": ["image"]}`},
		`its kubeVersion is "<1.20.0", and the control plane is v1`:    {"Chart.yaml": "{apiVersion: v2, name: echo, version: 1.0.0, kubeVersion: <1.20.0}"},
		`(?s)templates/a.yaml:2:.*loops have more than the limit`:      {"templates/a.yaml": "\n{{ range until 10000 }}{{ range until 10000 }}{{ end }}{{ end }}"},
		`needs the chart far, .* nothing is fetched`: {
			"Chart.yaml": "{apiVersion: v2, name: echo, version: 1.0.0, dependencies: [{name: far, version: 1.0.0, repository: '" + unvisited(t) + "'}]}",
		},
	} {
		_, err := render.Helm(render.Release{Chart: chart(t, files)})
		NewWithT(t).Expect(err).To(MatchError(MatchRegexp(want)))
	}
}

func TestAChartsRemoteSchemaIsNotFetched(t *testing.T) {
	for _, schema := range []string{`{"$ref": "URL/a.json"}`, `{"$schema": "URL/a.json"}`, `{"$id": "URL/a.json", "$ref": "b.json"}`} {
		dir := chart(t, map[string]string{"values.schema.json": strings.Replace(schema, "URL", unvisited(t), 1), "templates/a.yaml": named("Secret", "a")})
		NewWithT(t).Expect(render.Helm(render.Release{Chart: dir})).To(HaveLen(1))
	}
}

func TestAKustomizationIsBuilt(t *testing.T) {
	dir := filetest.Folder(t, map[string]string{
		"base/kustomization.yaml":    "resources: [a.yaml]",
		"base/a.yaml":                named("Secret", "a"),
		"default/kustomization.yaml": "{resources: [../base], namespace: home, namePrefix: echo-, commonAnnotations: {path: 'https://example.com'}}",
	})
	for _, path := range []string{"default", "default/kustomization.yaml"} {
		objects, err := render.Kustomize(filepath.Join(dir, path))
		NewWithT(t).Expect(listed(objects), err).To(ConsistOf("Secret home/echo-a"))
	}
}

func TestAKustomizationMayHoldJSONPatches(t *testing.T) {
	const add = "- {op: add, path: /type, value: patched}\n"
	for _, patch := range []string{add, add + add, add + add + add, `[{"op": "add", "path": "/type", "value": "patched"}]`} {
		dir := filetest.Folder(t, map[string]string{
			"kustomization.yaml": "{resources: [a.yaml], patches: [{path: patch.yaml, target: {kind: Secret}}]}", "a.yaml": named("Secret", "a"), "patch.yaml": patch,
		})
		NewWithT(t).Expect(render.Kustomize(dir)).To(ConsistOf(HaveKeyWithValue("type", "patched")), patch)
	}
}

func TestAnAliasBombInAKustomizationIsRefused(t *testing.T) {
	bomb := "a0: &a0 x\n"
	for i := range 12 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	}
	for file, text := range map[string]string{"a.yaml": named("Secret", "a") + bomb, "kustomization.yaml": bomb} {
		files := map[string]string{"kustomization.yaml": "resources: [a.yaml]"}
		files[file] = text
		_, err := render.Kustomize(filetest.Folder(t, files))
		NewWithT(t).Expect(err).To(MatchError(MatchRegexp(file + `:\d+: aliases expand beyond the limit`)))
	}
}

func TestAKustomizationFetchesNothing(t *testing.T) {
	url := unvisited(t)
	for _, entry := range []string{
		"resources: [%s/a.yaml]", "bases: [%s/repo.git//base]", "components: [git::%s/repo]", "patches: [{path: %s/a.yaml}]",
		"configMapGenerator: [{name: a, files: [key=%s/a]}]", "transformers: ['{apiVersion: builtin, kind: PatchTransformer, metadata: {name: a}, path: %s/a}']",
	} {
		dir := filetest.Folder(t, map[string]string{"kustomization.yaml": "resources: [base]", "base/kustomization.yaml": "\n" + fmt.Sprintf(entry, url)})
		_, err := render.Kustomize(dir)
		NewWithT(t).Expect(err).To(MatchError(MatchRegexp(`base/kustomization.yaml:2: .* is not on this machine`)), entry)
	}
}

func TestAKustomizationsErrorNamesTheFile(t *testing.T) {
	_, err := render.Kustomize(filetest.Folder(t, map[string]string{"kustomization.yaml": "resources: [a.yaml]", "a.yaml": "a: b\n  c: d"}))
	NewWithT(t).Expect(err).To(MatchError(MatchRegexp(`(?s)a\.yaml.*line 2`)))
}
