package subject_test

import (
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile/filetest"
)

type object = scenario.Object

const (
	frozenDir  = "testdata/v1"
	frozenFile = frozenDir + "/everything.yaml"

	probe  = "{name: p, expect: {http: 'http://h'}}"
	tenant = "tenant: {join: {}, probes: [" + probe + "]}\n"
)

// file makes a subject file with the given text from line 2 on.
func file(text string) string {
	if !regexp.MustCompile(`(?m)^tenant:`).MatchString(text) {
		text += "\n" + tenant
	}
	return "version: 1\n" + text
}

func parse(text string) (*subject.Subject, error) {
	return subject.Parse("s.yaml", frozenDir, []byte(text))
}

func mustParse(t *testing.T, text string) *subject.Subject {
	t.Helper()
	s, err := parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func named(apiVersion, kind, name string) object {
	return object{"apiVersion": apiVersion, "kind": kind, "metadata": object{"name": name}}
}

func frozen(t *testing.T) *subject.Subject {
	dir, err := filepath.Abs(frozenDir)
	if err != nil {
		t.Fatal(err)
	}
	crd, poke := named("apiextensions.k8s.io/v1", "CustomResourceDefinition", "tenants.example.com"), named("v1", "ConfigMap", "$(NAME)")
	crd["spec"] = object{
		"group": "example.com", "names": object{"kind": "Tenant", "plural": "tenants"}, "scope": "Cluster",
		"versions": []any{object{"name": "v1", "served": true, "storage": true, "schema": object{"openAPIV3Schema": object{"type": "object"}}}},
	}
	poke["data"] = object{"v": "$(NONCE)"}
	return &subject.Subject{
		Name: "echo", Exclusive: true, File: "s.yaml", Dir: dir,
		CRDs:      []object{crd},
		Manifests: []object{{"apiVersion": "v1", "kind": "ServiceAccount", "metadata": object{"name": "manager", "namespace": "echo-system"}}},
		Processes: []subject.Process{{
			Name: "manager", Command: []string{"./bin/manager", "--kubeconfig=$(KUBECONFIG)", "--listen=127.0.0.1:$(PORT_HTTP)"},
			Env: map[string]string{"CACHE": "$(TMPDIR)/cache"}, ServiceAccount: "echo-system/manager",
			Ready:   &subject.Endpoint{URL: "http://127.0.0.1:$(PORT_HTTP)/readyz"},
			Pprof:   &subject.Endpoint{URL: "http://127.0.0.1:$(PORT_HTTP)"},
			Metrics: &subject.Endpoint{URL: "https://127.0.0.1:$(PORT_TLS)/metrics", Token: "$(TOKEN)", Insecure: true},
		}, {Name: "stub", Command: []string{"./bin/stub"}, ReadyAtOnce: true}},
		Tenant: subject.Tenant{
			Join:  subject.Join{{Labels: map[string]string{"example.com/tenant": "true"}, Writes: subject.Writes{Apply: []object{named("example.com/v1", "Tenant", "$(NAMESPACE)")}}}},
			Leave: subject.Leave{{Labels: []string{"example.com/tenant"}, Delete: []object{named("example.com/v1", "Lease", "$(NAMESPACE)")}}},
			Probes: []subject.Probe{{
				Name: "route", Apply: []object{named("v1", "ConfigMap", "$(NAME)")}, GoneAfterLeave: true, GoneAfterDelete: true,
				Expect: subject.Expectation{HTTP: &scenario.HTTP{URL: "http://127.0.0.1:$(PORT_HTTP)/$(NAMESPACE)/$(NAME)", Status: 202, Body: "ok", GoneStatus: 410}},
			}, {
				Name: "reload", Poke: []object{poke},
				Expect: subject.Expectation{Object: object{"apiVersion": "apps/v1", "kind": "Deployment"}, Changed: "metadata.generation"},
			}},
		},
		Timeouts: subject.Timeouts{Ready: time.Second, Served: 2 * time.Second, Released: 3 * time.Second, Quiet: 4 * time.Second},
		Waivers:  []subject.Waiver{{Check: "metric-leak", Reason: "tracked upstream", Process: "manager", Scenario: "churn", Match: regexp.MustCompile("^echo_")}},
	}
}

func wantEqual(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func TestVersion1KeepsItsMeaningHoweverItIsSaved(t *testing.T) {
	text := filetest.Read(t, frozenFile)
	variants := filetest.Variants(t, text)
	variants["as it is"] = []byte(text)
	for name, data := range variants {
		wantEqual(t, name, mustParse(t, string(data)), frozen(t))
		wantEqual(t, name+" is a subject file", subject.IsSubjectFile(data), true)
	}
}

func TestDefaults(t *testing.T) {
	s := mustParse(t, file(`timeouts: {quiet: 1m}
tenant:
  join:
    labels: {b: "", a: x}
    apply: [&o {apiVersion: v1, kind: K, metadata: {name: first}}, {<<: *o, metadata: {name: second}}]
  probes:
    - name: p
      apply:
      expect: {http: {url: "http://h"}}`))
	timeouts := subject.DefaultTimeouts()
	timeouts.Quiet = time.Minute
	wantEqual(t, "name", s.Name, "s")
	wantEqual(t, "timeouts", s.Timeouts, timeouts)
	wantEqual(t, "leave", s.Tenant.Leave, subject.Leave{{Labels: []string{"a", "b"}, Delete: []object{named("v1", "K", "second"), named("v1", "K", "first")}}})
	wantEqual(t, "probes", s.Tenant.Probes, []subject.Probe{
		{Name: "p", Expect: subject.Expectation{HTTP: &scenario.HTTP{URL: "http://h", Status: 200, GoneStatus: 404}}},
	})
	wantEqual(t, "everyone", mustParse(t, file("")).Tenant.Join.Everyone(), true)
}

func TestWordsStayAsTyped(t *testing.T) {
	s := mustParse(t, file(`processes:
  - name: 007
    command: [my dir/run, 1e3, no, 1.10, null, "", $$(date)]
    env: {A: 010, B: true, C: "", D: 2024-01-02}
    pprof: http://h/debug/pprof/
tenant: {join: {labels: {a: true, b: 007}}, probes: [`+probe+`]}`))
	wantEqual(t, "processes", s.Processes, []subject.Process{{
		Name: "007", Command: []string{"my dir/run", "1e3", "no", "1.10", "null", "", "$$(date)"},
		Env: map[string]string{"A": "010", "B": "true", "C": "", "D": "2024-01-02"}, Pprof: &subject.Endpoint{URL: "http://h"},
	}})
	wantEqual(t, "labels", s.Tenant.Join[0].Labels, map[string]string{"a": "true", "b": "007"})
}

func TestIsSubjectFile(t *testing.T) {
	for text, want := range map[string]bool{
		file(""):                        true,
		"version: 9\nprocesses: []":     true,
		"version: 1\ntenant:\n\tjoin:":  true,
		"version: 1\nsteps: []":         false,
		"version: 1\nsteps:\n\t- join:": false,
		"":                              false,
	} {
		wantEqual(t, text, subject.IsSubjectFile([]byte(text)), want)
	}
}

func TestAccepts(t *testing.T) {
	t.Setenv("KUBECHURN_TEST_SET", "")
	for step, want := range map[string]string{
		"restart: all":                          "",
		"restart: stub":                         "",
		"expect: {served: a, probes: [reload]}": "",

		"expect: {http: 'http://h/$(ENV_KUBECHURN_TEST_SET)'}": "",

		"restart: manger": `x.yaml:4: the subject "echo" has no process "manger"; did you mean "manager"?`,
		"fault: {name: f, hang: true, match: {process: other}}": `no process "other"; the choices are manager, stub`,
		"gap: {match: {process: other}, steps: [{join: a}]}":    `no process "other"`,
		"parallel: [[{expect: {served: a, probes: rout}}]]":     `no probe "rout"`,

		"expect: {http: 'http://h/$(ENV_KUBECHURN_TEST_UNSET)'}":                          "x.yaml:4: $(ENV_KUBECHURN_TEST_UNSET) needs",
		"expect: {absent: {apiVersion: v1, kind: $(ENV_KUBECHURN_TEST_UNSET)}}":           "not set",
		"apply: {apiVersion: v1, kind: K, metadata: {name: $(ENV_KUBECHURN_TEST_UNSET)}}": "not set",
	} {
		sc, err := scenario.Parse("x.yaml", []byte("version: 1\nsteps:\n- join: a\n- "+step))
		if err != nil {
			t.Fatal(err)
		}
		if err := frozen(t).Accepts(sc); want != "" {
			filetest.WantError(t, err, want)
		} else if err != nil {
			t.Error(err)
		}
	}
}

func TestManual(t *testing.T) {
	page, sample := filetest.Read(t, "../../../../docs/subject-file.md"), filetest.ReadAll(t, "testdata/v1/*.yaml")
	dir := filetest.Folder(t, map[string]string{
		"config/crd/a.yaml": crd("a"), "config/rbac.yaml": configMap("a"), "config/default/kustomization.yaml": "secretGenerator: [{name: a}]",
		"charts/echo/Chart.yaml": "{apiVersion: v2, name: echo, version: 1.0.0}", "charts/echo/templates/a.yaml": configMap("b"), "ci.yaml": "{}",
	})
	check := filetest.SchemaCheck(t, subject.Schema())
	for _, block := range filetest.YAMLBlocks(t, page) {
		if strings.HasPrefix(block, "# fragment") {
			block = file(block)
		}
		if _, err := subject.Parse("example", dir, []byte(block)); err != nil || check(block) != nil {
			t.Errorf("parser: %v\nschema: %v\n%s", err, check(block), block)
		}
	}
	for _, key := range filetest.SchemaKeys(t, subject.Schema()) {
		if !strings.Contains(sample, key+":") {
			t.Errorf("no frozen file uses the key %s", key)
		}
	}
}

func FuzzParse(f *testing.F) {
	// Without these keys, a fuzzed file cannot lead to files outside the test.
	pathKeys := regexp.MustCompile(`(?m)^(crds|manifests):.*\n`)
	f.Add(pathKeys.ReplaceAllString(filetest.Read(f, frozenFile), ""))
	for text := range misshapen() {
		f.Add(text)
	}
	placed := regexp.MustCompile(`^s\.yaml:\d+: `)
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "crds") || strings.Contains(text, "manifests") {
			return
		}
		s, err := parse(text)
		switch {
		case err != nil && !placed.MatchString(err.Error()):
			t.Fatalf("no position: %v", err)
		case err == nil && (len(s.Tenant.Probes) == 0 || s.Timeouts.Quiet <= 0 || !subject.IsSubjectFile([]byte(text))):
			t.Fatalf("accepted as %+v", s)
		}
	})
}

func TestTheFrozenLifeOpensWhole(t *testing.T) {
	if s := mustParse(t, filetest.Read(t, frozenDir+"/life.yaml")); !s.CanBeUpdated() || !s.Restores(scenario.Edit) || !s.Restores(scenario.Deletion) {
		t.Errorf("got %+v", s.Tenant.Probes)
	}
}
