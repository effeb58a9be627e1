package scenarios_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kubechurn/kubechurn/internal/catalog"
	"github.com/kubechurn/kubechurn/internal/harness/campaign/suite"
	"github.com/kubechurn/kubechurn/internal/harness/campaign/trial"
	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/gather/observe"
	"github.com/kubechurn/kubechurn/internal/harness/report"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/session/goruntime"
	"github.com/kubechurn/kubechurn/internal/harness/session/pod"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/specimen"
	"github.com/kubechurn/kubechurn/internal/specimen/recorded"
)

var record = flag.Bool("record", false, "run TestRecord, which records the specimens' histories again")

// attempt is one specimen under one built-in scenario. It must violate check or, without one, pass.
type attempt struct {
	specimen, scenario, check string
	mayNotApply               bool
	// asAdmin runs a specimen that is meant for restricted RBAC without it.
	asAdmin bool
	// mirrored reverses the order of the tenants' names and of the probes.
	mirrored bool
}

func entry(t testing.TB, name string) specimen.Entry {
	all := specimen.Catalogue()
	i := slices.IndexFunc(all, func(e specimen.Entry) bool { return e.Name == name })
	if i < 0 {
		t.Fatalf("there is no specimen %q", name)
	}
	return all[i]
}

// This one is not parallel. The other tests' proxies share its process, and can slow a loop until it is none.
func TestEachHotLoopIsCaughtAndItsTwinIsNot(t *testing.T) {
	runAttempts(t, suite.DefaultWorkers(), catalogued(t, true))
}

// isVisible is false for a leak that only /proc shows, where there is none.
func isVisible(defect specimen.Entry) bool {
	lacksPprof := defect.File == specimen.Bare && (defect.Check == check.GoroutineLeak || defect.Check == "memory-leak")
	needsProc := defect.Check == check.FDLeak || defect.Check == "thread-leak" || lacksPprof
	return !needsProc || observe.CanCountDescriptors()
}

// catalogued has each defect's first scenario and a part of its others, and then their twins.
func catalogued(t *testing.T, hotLoops bool) []attempt {
	listed := 0
	self, _ := os.Executable()
	detectsRaces := goruntime.DetectsRaces(self)

	var defects, twins []attempt
	for _, defect := range specimen.Catalogue() {
		if (defect.Check == check.HotLoop) != hotLoops {
			continue
		}
		if defect.Control != "" && len(defect.Scenarios) == 0 {
			t.Errorf("no scenario is named for %s", defect.Name)
		}
		if defect.Slow && !full() || defect.Check == check.DataRace && !detectsRaces {
			t.Logf("%s needs KUBECHURN_FULL=1 or -race", defect.Name)
			continue
		}
		if !isVisible(defect) {
			t.Logf("%s shows only on Linux", defect.Name)
			continue
		}
		for i, name := range defect.Scenarios {
			if listed++; i > 0 && !isDue(listed, 4) {
				continue
			}
			defects = append(defects, attempt{specimen: defect.Name, scenario: name, check: defect.Check})
			if passes := (attempt{specimen: defect.Control, scenario: name}); !slices.Contains(twins, passes) {
				twins = append(twins, passes)
			}
			if defect.File == specimen.Restricted {
				twins = append(twins, attempt{specimen: defect.Name, scenario: name, asAdmin: true})
			}
		}
	}
	return append(defects, twins...)
}

func TestEachDefectIsCaughtAndItsTwinIsNot(t *testing.T) {
	t.Parallel()
	var twins []attempt
	for _, name := range []string{"churn-http1", "repeated-write-errors", "slow-termination", "watches-end"} {
		twins = append(twins, attempt{specimen: "harmless", scenario: name})
	}
	twins = append(twins, attempt{specimen: "filling-bare", scenario: "churn-unique-names"}, attempt{specimen: "script", scenario: "create-conflict"},
		attempt{specimen: "electing-pair", scenario: "restart"})
	twins = append(twins,
		attempt{specimen: "replacing", scenario: "update-work"}, attempt{specimen: "replacing", scenario: "update-during-outage"},
		attempt{specimen: "awaiting", scenario: "update-conflict"}, attempt{specimen: "not-repairing", scenario: "update-work"},
		attempt{specimen: "finalizing", scenario: "delete-while-down"}, attempt{specimen: "copying", scenario: "old-view-after-leave"})
	// This one runs every time: a return that is taken for rushed would excuse the loss.
	afterDelete := attempt{specimen: "deletes-by-name", scenario: "old-view-after-delete", check: check.ResultLost}
	attempts := slices.Concat(catalogued(t, false), []attempt{afterDelete}, twins)
	// A minute's wait must not be left for last.
	slices.SortStableFunc(attempts, func(a, b attempt) int {
		return strings.Count(b.scenario, "token-rotation") - strings.Count(a.scenario, "token-rotation")
	})
	runAttempts(t, manyWorkers, attempts)
}

func TestRecord(t *testing.T) {
	if !*record {
		t.Skip("make record runs it")
	}
	var hotLoops, others []attempt
	for _, defect := range specimen.Catalogue() {
		for _, name := range defect.Scenarios {
			if a := (attempt{specimen: defect.Name, scenario: name, check: defect.Check}); defect.Check == check.HotLoop {
				hotLoops = append(hotLoops, a)
			} else {
				others = append(others, a)
			}
		}
	}
	runAttempts(t, suite.DefaultWorkers(), hotLoops)
	runAttempts(t, manyWorkers, others)
}

func TestEachDefectIsCaughtEveryTimeAndInAnyOrder(t *testing.T) {
	if !full() {
		t.Skip("takes hours: set KUBECHURN_FULL=1")
	}
	var attempts []attempt
	for _, defect := range specimen.Catalogue() {
		if defect.Slow || defect.Check == check.DataRace || !isVisible(defect) {
			continue
		}
		for _, name := range defect.Scenarios {
			for round := range 10 {
				attempts = append(attempts, attempt{specimen: defect.Name, scenario: name, check: defect.Check, mirrored: round%2 == 1})
			}
		}
	}
	runAttempts(t, manyWorkers, attempts)
}

func TestEveryTwinPassesTheDefaultSuite(t *testing.T) {
	if !inCI() {
		t.Skip("takes hours: set KUBECHURN_FULL=1, or KUBECHURN_PART for a part")
	}
	t.Parallel()
	jobs, err := catalog.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	var attempts []attempt
	for i, e := range specimen.Catalogue() {
		for j, job := range jobs {
			// A prime, so that no scenario keeps to one specimen.
			if e.Control == "" && isDue(i*len(jobs)+j, 251) {
				attempts = append(attempts, attempt{specimen: e.Name, scenario: job.Scenario.Name, mayNotApply: true})
			}
		}
	}
	runAttempts(t, suite.DefaultWorkers(), attempts)
}

// A defect shows by a deadline running out, so most attempts only wait.
const manyWorkers = 6

func runAttempts(t *testing.T, workers int, attempts []attempt) {
	subjects := map[attempt]*subject.Subject{}
	for _, a := range attempts {
		if key := a.subjectKey(); subjects[key] == nil {
			subjects[key] = a.subject(t)
		}
	}
	queue, stopped := make(chan func(context.Context, *trial.Environment)), make(chan error, 1)
	go func() {
		stopped <- suite.OnWorkers(t.Context(), workers, nil, func(ctx context.Context, env *trial.Environment) error {
			for job := range queue {
				job(ctx, env)
			}
			return nil
		})
	}()
	for _, a := range attempts {
		select {
		case err := <-stopped:
			t.Fatal(err)
		case queue <- func(ctx context.Context, env *trial.Environment) {
			t.Run(a.specimen+"/"+a.scenario, func(t *testing.T) { a.run(ctx, t, env, subjects[a.subjectKey()]) })
		}:
		}
	}

	close(queue)
	if err := <-stopped; err != nil {
		t.Fatal(err)
	}
}

func (a attempt) subjectKey() attempt {
	return attempt{specimen: a.specimen, asAdmin: a.asAdmin, mirrored: a.mirrored}
}

func (a attempt) subject(t testing.TB) *subject.Subject {
	file := entry(t, a.specimen).File
	if a.asAdmin {
		file = specimen.Usual
	}
	path, err := specimen.WriteSubject(t.TempDir(), file)
	if err != nil {
		t.Fatal(err)
	}
	s, err := subject.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	s.Processes[0].Command = append(s.Processes[0].Command, "--variant="+a.specimen)
	if file != specimen.Script {
		s.Processes[0].Command = append([]string{self}, s.Processes[0].Command...)
	}
	if a.mirrored {
		slices.Reverse(s.Tenant.Probes)
	}
	// A defect and its twin get the same time, so that only the defect tells them apart. It allows for client-go's back-off.
	s.Timeouts.Served = 30 * time.Second
	return s
}

func (a attempt) run(ctx context.Context, t *testing.T, env *trial.Environment, s *subject.Subject) {
	jobs, err := catalog.Resolve([]string{a.scenario})
	if err != nil {
		t.Fatal(err)
	}
	sc := jobs[0].Scenario
	if a.mirrored {
		text := regexp.MustCompile(`team-[a-z]`).ReplaceAllFunc(scenario.Print(sc), func(name []byte) []byte {
			return fmt.Appendf(nil, "team-%c", 'a'+'z'-name[len(name)-1])
		})
		if sc, err = scenario.Parse(sc.File, text); err != nil {
			t.Fatal(err)
		}
	}
	res, err := env.Run(ctx, s, sc, trial.Options{Generic: true, FailFast: true})
	switch {
	case err != nil:
		t.Fatal(err)
	case res.Inapplicable && a.scenario == "token-rotation" && pod.Unavailable() != nil:
		t.Skip(pod.Unavailable())
	case a.check != "":
		if !slices.ContainsFunc(res.Violations, func(v result.Violation) bool { return v.Check == a.check || v.Check == entry(t, a.specimen).Otherwise }) {
			t.Fatalf("want %s, got:\n%s", a.check, report.Describe(res))
		}
	case res.Verdict != result.Pass && (!res.Inapplicable || !a.mayNotApply):
		t.Fatalf("want a pass, got:\n%s", report.Describe(res))
	}
	t.Log(report.Describe(res))
	if *record {
		if err := recorded.Save(a.specimen, a.scenario, res.History); err != nil {
			t.Fatal(err)
		}
	}
}
