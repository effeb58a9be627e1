package report

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// script writes the history of an imaginary controller.
type script struct {
	history.History
	now       time.Duration
	steps     int
	requests  int64
	resources []string
	watches   map[string][]int64
	members   int
	// leaky keeps watches open after a leave, and strays counts those.
	leaky  bool
	strays int
}

func newScript(leaky bool) *script {
	s := &script{leaky: leaky, watches: map[string][]int64{}, resources: []string{"deployments.apps", "functions.fission.io", "pods", "services"}}
	s.Limits = history.Limits{Served: 90 * time.Second, Released: 10 * time.Second}
	s.Stacks = []history.Stack{{Frames: []history.Frame{{Function: "main.run", File: "main.go", Line: 7}}}}
	s.after(0, history.Event{Process: &history.ProcessNews{Name: "manager", What: history.Started}})
	s.request(60, "watch", "", "namespaces", 200)
	s.after(20, history.Event{Process: &history.ProcessNews{Name: "manager", What: history.Ready}})
	return s
}

func (s *script) after(ms int, e history.Event) {
	s.now += time.Duration(ms) * time.Millisecond
	e.At, s.End = s.now, s.now
	s.Events = append(s.Events, e)
}

func (s *script) step(text string) {
	s.steps++
	s.after(2, history.Event{Step: &history.Step{Number: s.steps, Line: s.steps + 3, Text: text}})
}

func (s *script) request(ms int, verb, namespace, groupResource string, status int) int64 {
	s.requests++
	resource, group, _ := strings.Cut(groupResource, ".")
	s.after(ms, history.Event{Request: &history.Request{ID: s.requests, Process: "manager", Verb: verb, Namespace: namespace, Resource: resource, Group: group}})
	s.after(1, history.Event{Response: &history.Response{Request: s.requests, Status: status}})
	return s.requests
}

func (s *script) join(namespace string) {
	s.step("join " + namespace)
	s.members++
	s.after(1, history.Event{Tenant: &history.Tenant{Namespace: namespace, Change: history.Joined}})
}

func (s *script) serve(namespace string) {
	for _, resource := range s.resources {
		s.watches[namespace] = append(s.watches[namespace], s.request(3, "watch", namespace, resource, 200))
	}
	s.step("expect served " + namespace)
	s.request(25, "create", namespace, "services", 201)
	s.request(30, "create", namespace, "deployments.apps", 201)
	s.after(40, history.Event{Outcome: &history.Outcome{Of: history.WorkDone, Met: true, Namespace: namespace}})
}

func (s *script) leave(namespace string) {
	s.step("leave " + namespace)
	s.members--
	s.after(6, history.Event{Tenant: &history.Tenant{Namespace: namespace, Change: history.Left}})
	for _, id := range s.watches[namespace] {
		if s.leaky {
			s.strays++
		} else {
			s.after(1, history.Event{Closed: &history.Closed{Request: id}})
		}
	}
	delete(s.watches, namespace)
}

func (s *script) sample() {
	s.after(5, history.Event{Sample: &history.Sample{
		Process: "manager", Load: history.Load{Members: s.members}, Settled: true,
		Goroutines:  []history.Goroutines{{Count: 31 + 36*s.members + 9*s.strays}},
		Descriptors: []history.Descriptor{{Kind: "tcp socket", Count: 12}},
	}})
}

func (s *script) outage(name, namespace string) {
	s.step("fault " + name)
	s.after(1, history.Event{Fault: &history.Fault{Name: name, Phase: history.Armed, Effect: "status 500", Namespace: namespace}})
	s.join(namespace)
	for _, wait := range []int{4, 3, 800, 3, 1100} {
		id := s.request(wait, "list", namespace, "pods", 500)
		s.after(0, history.Event{Fault: &history.Fault{Name: name, Phase: history.Hit, Request: id}})
	}
	s.after(90, history.Event{Fault: &history.Fault{Name: name, Phase: history.Ended}})
	s.now += 700 * time.Millisecond
	s.serve(namespace)
}

func (s *script) churn(namespace string, cycles int) {
	for range cycles {
		s.join(namespace)
		s.serve(namespace)
		s.leave(namespace)
		s.now += 150 * time.Millisecond
		s.sample()
	}
}

func (s *script) result(name string, violations ...result.Violation) result.Scenario {
	r := result.Scenario{
		Name: name, Verdict: result.Pass, Seconds: s.End.Seconds(), Violations: violations, History: &s.History,
		Source: "scenarios/" + name + ".yaml", Output: map[string][]byte{"manager": []byte("starting\nlog of " + name + "\n")},
	}
	if len(violations) > 0 {
		r.Verdict, r.Replay = result.Fail, "kubechurn run out/failures/"+name+".yaml --subject subject.yaml"
	}
	return r
}

func (s *script) watchLeak(namespace string) result.Violation {
	return result.Violation{
		Check: check.WatchLeak, Process: "manager", Namespace: namespace, Step: s.steps, Line: 9, AtSeconds: s.now.Seconds(),
		Message:     "manager still watches " + namespace + " 10s after it left",
		Evidence:    []string{"deployments.apps  opened at step 1 (join " + namespace + ")", "services          opened at step 1 (join " + namespace + ")"},
		LikelyCause: "informers started on the process's context, not the tenant's.",
	}
}

func passing(name string) result.Scenario {
	s := newScript(false)
	s.join("team-b")
	s.serve("team-b")
	s.churn("team-a", 2)
	s.outage("outage", "team-a")
	s.sample()
	s.step("delete team-a")
	s.after(1, history.Event{Tenant: &history.Tenant{Namespace: "team-a", Change: history.Deleting}})
	s.after(150, history.Event{Tenant: &history.Tenant{Namespace: "team-a", Change: history.Deleted}})
	for _, id := range s.watches["team-a"] {
		s.after(2, history.Event{Closed: &history.Closed{Request: id}})
	}
	s.members--
	s.step("settle")
	s.now += 500 * time.Millisecond
	s.sample()
	r := s.result(name)
	r.Description = "A tenant that returns while the API is failing is served once it recovers."
	return r
}

func leaking(name string) result.Scenario {
	s := newScript(true)
	s.join("team-b")
	s.serve("team-b")
	s.churn("team-a", 3)
	s.step("expect released team-a")
	s.now += 10 * time.Second
	watches := s.watchLeak("team-a")
	s.step("settle")
	s.now += time.Second
	s.sample()
	r := s.result(name, watches, result.Violation{
		Check: check.GoroutineLeak, Process: "manager", Step: s.steps, AtSeconds: s.now.Seconds(),
		Message: "manager gains 36 goroutines with each cycle",
		Evidence: []string{
			"+4 a cycle, created by main.(*tenants).add at tenants.go:58",
			"  k8s.io/client-go/tools/cache.(*Reflector).watch  reflector.go:512",
			"  k8s.io/client-go/tools/cache.(*Reflector).Run    reflector.go:360",
		},
	})
	r.Description = "A tenant that leaves and returns is released each time."
	return r
}

// soak churns one namespace, or a new one each cycle.
func soak(cycles int, uniqueNames, leaky bool) result.Scenario {
	s := newScript(leaky)
	var violations []result.Violation
	for i := range cycles {
		namespace := "team-a"
		if uniqueNames {
			namespace = fmt.Sprintf("team-%d", i)
		}
		s.churn(namespace, 1)
		if leaky && (uniqueNames || i == 0) {
			violations = append(violations, s.watchLeak(namespace))
		}
	}
	return s.result("soak", violations...)
}

func mixedRun() *result.Report {
	waived := passing("churn-unique-names")
	waived.Waived = []result.Violation{{Check: check.MetricLeak, Namespace: "team-a", Message: "2 series still name team-a", Waiver: "tracked upstream", AtSeconds: 4}}
	r := &result.Report{Version: 1, Subject: "echo-operator", Seconds: 41.2, Notes: []string{"manager ran as cluster admin"}, Scenarios: []result.Scenario{
		passing("readd-during-outage"), leaking("readd-after-leave"), waived,
		{Name: "slow-list", Verdict: result.Inconclusive, Seconds: 3, Reason: "the fault slow never fired"},
		{Name: "pool-refill", Verdict: result.Skipped, Reason: "it needs the reference controller"},
	}}
	for i := range 3 {
		r.Scenarios[i].NotChecked = map[string]string{check.StateDiverged: "there was no fault-free run to compare with"}
	}
	return r
}

// inventedBench has made-up figures.
func inventedBench() *result.Bench {
	b := &result.Bench{Version: 1, Subject: "echo-operator", Notes: []string{"These figures are invented."}}
	random := rand.New(rand.NewPCG(1, 2))
	for _, tenants := range []int{10, 1000} {
		add := func(metric, of string, median, spread float64) {
			samples := make([]float64, 40)
			for i := range samples {
				samples[i] = math.Round(100*median*math.Exp(spread*random.NormFloat64())) / 100
			}
			sorted := slices.Sorted(slices.Values(samples))
			b.Results = append(b.Results, result.Latency{
				Metric: metric, Of: of, Tenants: tenants, Samples: 40, SamplesMs: samples,
				P50Ms: sorted[19], P90Ms: sorted[35], P99Ms: sorted[39], MaxMs: sorted[39],
			})
		}
		add("floor", "watch", 3.4, 0.35)
		add("remove", "client-go", 5.5, 0.4)
		add("remove", "subject", 4.2, 0.35)
		add("add", "subject", 18, 0.3)
		add("add", "client-go", 105, 0.03)
		b.Costs = append(b.Costs,
			result.Cost{Of: "subject", Tenants: tenants, GoroutinesPerTenant: 22, WatchesPerTenant: 7, MemoryKBPerTenant: 410, JoinAllSeconds: 0.4},
			result.Cost{Of: "client-go", Tenants: tenants, GoroutinesPerTenant: 108, WatchesPerTenant: 12, MemoryKBPerTenant: 1100})
	}
	return b
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// save writes a run as the command does, and returns its folder.
func save(t *testing.T, dir string, r *result.Report) string {
	t.Helper()
	f, err := Open(dir)
	must(t, err)
	for i := range r.Scenarios {
		var replay []byte
		if s := &r.Scenarios[i]; s.Verdict == result.Fail {
			replay = []byte("name: " + s.Name + "\n")
		}
		must(t, f.Add(&r.Scenarios[i], replay))
	}
	must(t, f.Finish(r))
	must(t, f.Close())
	return dir
}

func runOf(scenarios ...result.Scenario) *result.Report {
	return &result.Report{Version: 1, Subject: "echo-operator", Seconds: 12, Scenarios: scenarios}
}

func read(t *testing.T, elements ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(elements...))
	must(t, err)
	return string(data)
}

func put(t *testing.T, name, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(name), 0o777))
	must(t, os.WriteFile(name, []byte(text), 0o666))
}

// filesIn lists what is under dir, except for folders and the file index.
func filesIn(t *testing.T, dir string) []string {
	t.Helper()
	var names []string
	must(t, filepath.WalkDir(dir, func(name string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && entry.Name() != indexName {
			names = append(names, strings.TrimPrefix(name, dir+"/"))
		}
		return err
	}))
	return names
}

func wantContains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("missing %q in:\n%.3000s", part, text)
		}
	}
}

func wantLacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if i := strings.Index(text, part); i >= 0 {
			t.Errorf("unexpected %q in:\n%.400s", part, text[max(i-200, 0):])
		}
	}
}

func wantEqual[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got:\n%v\nwant:\n%v", got, want)
	}
}
