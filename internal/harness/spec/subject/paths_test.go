package subject_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile/filetest"
)

func configMap(name string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\n"
}

func crd(name string) string {
	return "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: " + name + "}\n" +
		"spec: {group: g, names: {kind: K}, versions: [{name: v1}]}\n"
}

func load(t *testing.T, keys string, files map[string]string) (*subject.Subject, error) {
	files["subject.yaml"] = file(keys)
	return subject.Load(filepath.Join(filetest.Folder(t, files), "subject.yaml"))
}

func namesOf(objects []object) string {
	var names []string
	for _, o := range objects {
		name, _ := o["metadata"].(object)["name"].(string)
		names = append(names, o["kind"].(string)+"/"+name)
	}
	return strings.NewReplacer("ConfigMap/", "", "CustomResourceDefinition/", "").Replace(strings.Join(names, " "))
}

func TestManifests(t *testing.T) {
	t.Setenv("KUBECHURN_TEST_DIR", "more files")
	s, err := load(t, "manifests: [helm output.txt, $(ENV_KUBECHURN_TEST_DIR)/]", map[string]string{
		"helm output.txt": "---\n# Source: empty.yaml\n---\n" + configMap("007") + "---\n\n---\n{}\n---\n" + configMap("$(KEPT)") +
			"---\n{apiVersion: batch/v1, kind: Job, metadata: {generateName: hook-}}\n---\n" + configMap("joined"),
		"more files/a.YML":              "apiVersion: v1\nkind: List\nitems:\n- {apiVersion: v1, kind: Secret, metadata: {name: no}}\n",
		"more files/b.json":             `{"apiVersion": "v1", "kind": "ConfigMapList", "items": [{"metadata": {"name": "item"}}]}`,
		"more files/c.yaml":             "{apiVersion: example.com/v1, kind: AllowList, metadata: {name: own}}",
		"more files/kustomization.yaml": "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nmetadata: {name: k}\n",
		"more files/patch.yaml":         "- {op: remove, path: /spec}\n",
		"more files/Chart.yaml":         "apiVersion: v2\nname: chart\n",
		"more files/empty.yaml":         "",
		"more files/README.md":          "\t: not YAML",
		"more files/._a.yaml":           "\x00\x05\x16",
		"more files/sub/d.yaml":         configMap("unread"),
	})
	if err != nil {
		t.Fatal(err)
	}
	wantEqual(t, "manifests", namesOf(s.Manifests), "007 $(KEPT) Job/ joined Secret/no item AllowList/own")
}

func TestManifestsHoweverTheyAreSaved(t *testing.T) {
	for name, data := range filetest.Variants(t, configMap("a")+"data: {k: café}\n") {
		s, err := load(t, "manifests: m.yaml", map[string]string{"m.yaml": string(data)})
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		want := named("v1", "ConfigMap", "a")
		want["data"] = object{"k": "café"}
		wantEqual(t, name, s.Manifests, []object{want})
	}
}

func TestCRDsAreTakenOnceFromSubfoldersAndBundles(t *testing.T) {
	s, err := load(t, "crds: [crd, bundle.yaml]", map[string]string{
		"crd/bases/a.yaml": crd("a"),
		"crd/other.yaml":   configMap("x"),
		"bundle.yaml":      configMap("y") + "---\n" + crd("a") + "---\n" + crd("b"),
	})
	if err != nil {
		t.Fatal(err)
	}
	wantEqual(t, "CRDs", namesOf(s.CRDs), "a b")
}

func TestBadPathsAndManifestsAreRefused(t *testing.T) {
	for _, c := range []struct{ keys, content, want string }{
		{"manifests: [d/m.yml]", "", `does not exist; did you mean "m.yaml"?`},
		{"crds:\n- nowhere", "", "subject.yaml:3: "},
		{"crds: [$(TMPDIR)]", "", "subject.yaml:2: $(TMPDIR) cannot be used here"},
		{"manifests: d", "a: b", `subject.yaml:2: "d" holds no Kubernetes objects`},
		{"manifests: d/m.yaml", "a: b", "m.yaml:1: the object needs an apiVersion"},
		{"manifests: d/m.yaml", "kind: Kustomization", "m.yaml:1: this is a kustomization"},
		{"manifests: d", "kind: K\nmetadata: {name: a}", "m.yaml:1: the object needs an apiVersion"},
		{"manifests: d", configMap("a") + "---\nstray text", "m.yaml:6: expected a Kubernetes object"},
		{"manifests: d", configMap("a") + "---\n" + configMap(""), `m.yaml:6: the object of kind "ConfigMap" needs a metadata.name`},
		{"manifests: d", configMap("a") + "kind: Secret", `m.yaml:5: duplicate key "kind"`},
		{"manifests: d", configMap("a") + "\tnamespace: b", "m.yaml:5: tab in indentation"},
		{"manifests: d", configMap("{{ .Release.Name }}"), "m.yaml:4: a key must be text"},
		{"crds: d", configMap("a"), `subject.yaml:2: "d" holds no CustomResourceDefinition`},
		{"crds: d", strings.Replace(crd("a"), "/v1", "/v1beta1", 1), `m.yaml:1: the CRD "a" must be apiextensions.k8s.io/v1`},
		{"crds: d", strings.Replace(crd("a"), "versions", "version", 1), "m.yaml:4: the CRD \"a\" needs spec.names and spec.versions"},
		{"crds: d", crd("a") + "---\n" + strings.Replace(crd("a"), "kind: K", "kind: L", 1), `m.yaml:6: the CRD "a" is defined differently at `},
	} {
		_, err := load(t, c.keys, map[string]string{"d/m.yaml": c.content})
		filetest.WantError(t, err, c.want)
	}
}
