package scaffold_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scaffold"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile/filetest"
)

type object = map[string]any

func crd(kind, scope string) string {
	return "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: " + kind + "}\n" +
		"spec: {group: example.com, scope: " + scope + ", names: {kind: " + kind + "}, versions: [{name: v1}]}\n"
}

func kubebuilder() map[string]string {
	return map[string]string{
		"PROJECT": "domain: example.com\nprojectName: widgets\nversion: \"3\"\n",
		"cmd/main.go": `flag.StringVar(&a, "metrics-bind-address", "0", "")
flag.StringVar(&b, "health-probe-bind-address", ":8081", "")
flag.BoolVar(&c, "metrics-secure", true, "")
if os.Getenv("ENABLE_WEBHOOKS") != "false" {}`,
		"config/crd/bases/fleets.yaml":      crd("Fleet", "Cluster"),
		"config/crd/bases/widgets.yaml":     crd("Widget", "Namespaced"),
		"config/rbac/kustomization.yaml":    "resources: [service_account.yaml]\n",
		"config/rbac/service_account.yaml":  "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: controller-manager, namespace: system}\n",
		"config/samples/kustomization.yaml": "resources: [widget.yaml]\n",
		"config/samples/fleet.yaml":         "apiVersion: example.com/v1\nkind: Fleet\nmetadata: {name: sample}\n",
		"config/samples/stale.yaml":         "apiVersion: old.example.com/v1\nkind: Widget\nmetadata: {name: sample}\n",
		"config/samples/widget.yaml": `apiVersion: example.com/v1
kind: Widget
metadata: {name: sample, namespace: default, labels: {app.kubernetes.io/name: widgets}}
spec:
  size: 2
  script: |
    echo $(date)
status: {conditions: [{status: "True"}]}
`,
	}
}

func writeAndLoad(t *testing.T, dir string) *subject.Subject {
	t.Helper()
	path, err := scaffold.Write(dir)
	if err != nil {
		t.Fatal(err)
	}
	if err := filetest.SchemaCheck(t, subject.Schema())(filetest.Read(t, path)); err != nil {
		t.Error(err)
	}
	t.Log(filetest.Read(t, path))
	s, err := subject.Load(filepath.Join(dir, "kubechurn.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestNewFolder(t *testing.T) {
	s := writeAndLoad(t, filepath.Join(t.TempDir(), "my operator.v2"))
	if s.Name != "my-operator.v2" || len(s.Processes) != 1 || len(s.Tenant.Probes) != 1 {
		t.Errorf("got %+v", s)
	}
}

func TestKubebuilderLayout(t *testing.T) {
	s := writeAndLoad(t, filetest.Folder(t, kubebuilder()))
	if s.Name != "widgets" || len(s.CRDs) != 2 || len(s.Manifests) != 1 {
		t.Errorf("got %+v", s)
	}
	process := subject.Process{
		Name: "manager", ServiceAccount: "system/controller-manager", Env: map[string]string{"ENABLE_WEBHOOKS": "false"},
		Command: []string{
			"./bin/manager", "--health-probe-bind-address=127.0.0.1:$(PORT_HEALTH)", "--metrics-bind-address=127.0.0.1:$(PORT_METRICS)", "--metrics-secure=false",
		},
		Ready:   &subject.Endpoint{URL: "http://127.0.0.1:$(PORT_HEALTH)/readyz"},
		Metrics: &subject.Endpoint{URL: "http://127.0.0.1:$(PORT_METRICS)/metrics"},
	}
	if !reflect.DeepEqual(s.Processes, []subject.Process{process}) {
		t.Errorf("got %+v", s.Processes)
	}
	input := object{
		"apiVersion": "example.com/v1", "kind": "Widget",
		"metadata": object{"name": "$(NAME)", "labels": object{"app.kubernetes.io/name": "widgets"}},
		"spec":     object{"size": int64(2), "script": "echo $$(date)\n"},
	}
	probe := s.Tenant.Probes[0]
	if !reflect.DeepEqual(probe.Apply, []object{input}) {
		t.Errorf("got %+v", probe.Apply)
	}
	if probe.Expect.Object["status"] == nil {
		t.Error("the probe's own input would satisfy it")
	}
}

func TestLoadsWithAnyPartMissingOrBroken(t *testing.T) {
	for name := range kubebuilder() {
		t.Run(name, func(t *testing.T) {
			files := kubebuilder()
			files[name] = "{broken"
			writeAndLoad(t, filetest.Folder(t, files))
			delete(files, name)
			writeAndLoad(t, filetest.Folder(t, files))
		})
	}
}

func TestNeverOverwrites(t *testing.T) {
	dir := filetest.Folder(t, map[string]string{"kubechurn.yaml": "mine"})
	if _, err := scaffold.Write(dir); !errors.Is(err, fs.ErrExist) {
		t.Errorf("got %v", err)
	}
	if got := filetest.Read(t, filepath.Join(dir, "kubechurn.yaml")); got != "mine" {
		t.Errorf("the file now holds %q", got)
	}
}

func TestWritesNothingThatWouldNotLoad(t *testing.T) {
	files := kubebuilder()
	files["config/rbac/role.yaml"] = "apiVersion: v1\nkind: Role\nmetadata: {}\n"
	dir := filetest.Folder(t, files)
	_, err := scaffold.Write(dir)
	filetest.WantError(t, err, "role.yaml:1: ")
	if _, err := os.Stat(filepath.Join(dir, "kubechurn.yaml")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestAWatchedKindOfAnotherProjectIsMarked(t *testing.T) {
	dir := filetest.Folder(t, map[string]string{"PROJECT": `resources:
- {controller: true, external: true, domain: io, group: cert-manager, kind: Certificate}
- {external: true, domain: io, group: cert-manager, kind: Issuer, webhooks: {defaulting: true}}`})
	path, err := scaffold.Write(dir)
	if err != nil {
		t.Fatal(err)
	}
	if marks := scaffold.CheckMarks(path).Error(); !strings.Contains(marks, `CRD of "Certificate.cert-manager.io"`) || strings.Contains(marks, "Issuer") {
		t.Errorf("got %s", marks)
	}
}
