package scenario_test

import (
	"fmt"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile/filetest"
)

type (
	step   = scenario.Step
	object = scenario.Object
)

const frozenFile = "testdata/v1/everything.yaml"

func names(list ...string) []string { return list }

func frozen() *scenario.Scenario {
	c := object{"name": "c", "namespace": "a"}
	return &scenario.Scenario{
		Name: "everything", Description: "Uses every key of version 1, café included.", HTTP1: true, Slow: true, Subject: "echo",
		Steps: []step{
			{Create: names("a")},
			{Join: names("a", "b")},
			{Work: names("a")},
			{Expect: &scenario.Expect{Served: names("a", "b"), Probes: names("echo"), Within: time.Minute, For: 500 * time.Millisecond}},
			{Apply: []object{{"apiVersion": "v1", "kind": "ConfigMap", "metadata": c, "data": object{"dir": "$(TMPDIR)"}}}},
			{Expect: &scenario.Expect{Object: object{
				"apiVersion": "apps/v1", "kind": "Deployment", "metadata": object{"namespace": "a"}, "spec": object{"replicas": int64(2)},
			}}},
			{Remove: []object{{"apiVersion": "v1", "kind": "ConfigMap", "metadata": c}}},
			{Expect: &scenario.Expect{Absent: object{"apiVersion": "v1", "kind": "Secret", "metadata": c}}},
			{Expect: &scenario.Expect{HTTP: &scenario.HTTP{URL: "http://127.0.0.1:$(PORT_HTTP)/a", Status: 503, Body: "later", GoneStatus: 404}}},
			{Fault: &scenario.Fault{
				Name: "busy", Status: 429, RetryAfter: time.Second, After: 1, Times: 2,
				Match: scenario.Match{Process: "manager", Namespace: "a", Resource: "deployments.apps/status", Verbs: names("update", "patch")},
			}},
			{Expect: &scenario.Expect{Fired: "busy"}},
			{Fault: &scenario.Fault{Name: "slow", Match: scenario.Match{ClusterWide: true}, Delay: 2 * time.Second, For: 5 * time.Second}},
			{Fault: &scenario.Fault{Name: "stuck", Hang: true}},
			{Heal: "stuck"},
			{Fault: &scenario.Fault{Name: "lost", LoseResponse: true}},
			{Fault: &scenario.Fault{Name: "killed", Kill: true}},
			{Fault: &scenario.Fault{Name: "expired", Watch: scenario.WatchExpire}},
			{Gap: &scenario.Gap{Match: scenario.Match{Resource: "namespaces"}, Steps: []step{{Leave: names("b")}}}},
			{Restart: "all"},
			{Repeat: &scenario.Repeat{Times: 3, Steps: []step{{Join: names("t-$(CYCLE)")}}}},
			{Parallel: [][]step{
				{{Delete: &scenario.Delete{Namespaces: names("a")}}, {Expect: &scenario.Expect{Released: names("a")}}},
				{{Delete: &scenario.Delete{Namespaces: names("b", "t-3"), Hold: 5 * time.Second}}},
			}},
		},
	}
}

// parse returns a scenario without its positions.
func parse(text string) (*scenario.Scenario, error) {
	s, err := scenario.Parse("s.yaml", []byte(text))
	if err == nil {
		s.File = ""
		clearLines(s.Steps)
	}
	return s, err
}

func clearLines(steps []step) {
	for i := range steps {
		s := &steps[i]
		s.Line = 0
		for _, inner := range s.Inner() {
			clearLines(inner)
		}
	}
}

// withSteps makes a file whose steps start on line 3.
func withSteps(steps ...string) string {
	return "version: 1\nsteps:\n- " + strings.Join(steps, "\n- ") + "\n"
}

func TestVersion1KeepsItsMeaningHoweverItIsSaved(t *testing.T) {
	text := filetest.Read(t, frozenFile)
	variants := filetest.Variants(t, text)
	variants["as it is"] = []byte(text)
	variants["printed"] = scenario.Print(frozen())
	for name, data := range variants {
		if got, err := parse(string(data)); err != nil {
			t.Errorf("%s: %v", name, err)
		} else if !reflect.DeepEqual(got, frozen()) {
			t.Errorf("%s was read as\n%s", name, scenario.Print(got))
		}
	}
}

func TestOtherSpellings(t *testing.T) {
	for _, pair := range [][2]string{
		{`join: [007, no, 1e3, 0x1f, true, 2024-01-02]`, `join: ["007", "no", "1e3", "0x1f", "true", "2024-01-02"]`},
		{`fault: {name: 1.0, match: {verbs: [LIST, Watch], resource: ConfigMaps}, watch: End}`, `fault: {name: "1.0", match: {verbs: [list, watch], resource: configmaps}, watch: end}`},
		{`fault: {name: f, match: {verbs: get}, status: "500", times: 010, hang: off}`, `fault: {name: f, match: {verbs: [get]}, status: 500, times: 10}`},
		{`fault: {name: f, match: {}, hang: Yes, after: 0}`, `fault: {name: f, hang: true}`},
		{`expect: {http: "http://h/"}`, `expect: {http: {url: "http://h/", status: 200}}`},
		{`apply: {apiVersion: v1, kind: K, metadata: {name: 007}}`, `apply: [{apiVersion: v1, kind: K, metadata: {name: "007"}}]`},
		{"join: &all [a, b]\n- delete: *all", "join: [a, b]\n- delete: {namespace: [a, b]}"},
		{"fault: &f {name: f, kill: true}\n- fault: {<<: *f, name: g}", "fault: {name: f, kill: true}\n- fault: {name: g, kill: true}"},
	} {
		got, err := parse(withSteps(pair[0]))
		want, wantErr := parse(withSteps(pair[1]))
		if err != nil || wantErr != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s\nis not read as\n%s\n%v, %v", pair[0], pair[1], err, wantErr)
		}
	}
}

func TestLoadKeepsPositionsAndNamesAfterTheFile(t *testing.T) {
	text := withSteps("&first {join: a}", "repeat:\n    times: 2\n    steps:\n    - *first")
	path := filepath.Join(filetest.Folder(t, map[string]string{"my test (2).yaml": text}), "my test (2).yaml")
	s, err := scenario.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	var lines []int
	scenario.Walk(s.Steps, func(s step) { lines = append(lines, s.Line) })
	if s.Name != "my-test-2" || s.File != path || !reflect.DeepEqual(lines, []int{3, 4, 7}) {
		t.Errorf("name %q, file %q, lines %v", s.Name, s.File, lines)
	}
}

func TestLargeScenariosFit(t *testing.T) {
	var all []string
	for i := range 1000 {
		all = append(all, fmt.Sprint("team-", i))
	}
	cycle := "[{join: t-$(CYCLE)}, {expect: {served: t-$(CYCLE)}}, {delete: t-$(CYCLE)}, {expect: {released: t-$(CYCLE)}}]"
	text := withSteps("join: &all ["+strings.Join(all, ", ")+"]", "repeat: {times: 1000, steps: "+cycle+"}", "expect: {served: *all}")
	if _, err := parse(text); err != nil {
		t.Error(err)
	}
}

func TestSchemaAgreesWithTheParser(t *testing.T) {
	check := filetest.SchemaCheck(t, scenario.Schema())
	for _, good := range []string{
		filetest.Read(t, frozenFile), string(scenario.Print(frozen())),
		withSteps("join: 007", "fault: {name: f, match: {verbs: [LIST]}, status: 500, hang: false}"),
	} {
		if err := check(good); err != nil {
			t.Errorf("%v\n%s", err, good)
		}
	}
	for text := range misshapen() {
		if check(text) == nil {
			t.Errorf("the schema accepts\n%s", text)
		}
	}
}

func TestManual(t *testing.T) {
	page, sample := filetest.Read(t, "../../../../docs/scenarios.md"), filetest.ReadAll(t, "testdata/v1/*.yaml")
	check := filetest.SchemaCheck(t, scenario.Schema())
	for _, block := range filetest.YAMLBlocks(t, page) {
		if strings.HasPrefix(block, "# fragment") {
			block = "version: 1\nsteps:\n" + block
		}
		if _, err := parse(block); err != nil || check(block) != nil {
			t.Errorf("parser: %v\nschema: %v\n%s", err, check(block), block)
		}
	}
	for _, key := range filetest.SchemaKeys(t, scenario.Schema()) {
		if !strings.Contains(sample, key+":") {
			t.Errorf("no frozen file uses the key %s", key)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(filetest.Read(f, frozenFile))
	for text := range misshapen() {
		f.Add(text)
	}
	placed := regexp.MustCompile(`^s\.yaml:\d+: `)
	f.Fuzz(func(t *testing.T, text string) {
		s, err := parse(text)
		if err != nil {
			if !placed.MatchString(err.Error()) {
				t.Fatalf("no position: %v", err)
			}
			return
		}
		if err := s.Validate(); err != nil {
			t.Fatalf("Parse accepts what Validate refuses: %v", err)
		}
		if again, err := parse(string(scenario.Print(s))); err != nil || !reflect.DeepEqual(again, s) {
			t.Fatalf("changed by printing (%v):\n%s", err, scenario.Print(s))
		}
	})
}

func TestTheFrozenLifeOpensWhole(t *testing.T) {
	s, err := scenario.Load("testdata/v1/life.yaml")
	if err != nil {
		t.Fatal(err)
	}
	if printed := string(scenario.Print(s)); len(s.Steps) != 13 || !strings.Contains(printed, "purgeAfter: 1s") || !strings.Contains(printed, "each: write") {
		t.Errorf("got\n%s", printed)
	}
}

func TestTheFrozenPointsOpenWhole(t *testing.T) {
	s, err := scenario.Load("testdata/v1/points.yaml")
	if err != nil {
		t.Fatal(err)
	}
	again, err := parse(string(scenario.Print(s)))
	if f := s.Steps[0].Fault; err != nil || !f.Together || len(f.Points) != 2 || !reflect.DeepEqual(again.Steps[0].Fault, f) {
		t.Fatalf("got %v\n%s", err, scenario.Print(s))
	}
	secrets := s.Steps[0].Fault.Points[0]
	if !secrets.Matches(&history.Request{Verb: "create", Resource: "secrets"}) || secrets.Matches(&history.Request{Verb: "create", Resource: "secrets", Subresource: "token"}) {
		t.Error("secrets/ must match the resource, and none of its subresources")
	}
}

func TestTheFrozenSweepOpensWhole(t *testing.T) {
	s, err := scenario.Load("testdata/v1/rotate.yaml")
	if err != nil {
		t.Fatal(err)
	}
	if *s.Steps[0].Rotate != (scenario.Rotate{Process: "all"}) || *s.Steps[1].Rotate != (scenario.Rotate{Process: "manager", Overlap: 2 * time.Second}) {
		t.Errorf("got\n%s", scenario.Print(s))
	}
}
