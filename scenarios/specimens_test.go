package scenarios_test

import (
	"context"
	"os"
	"regexp"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/kubechurn/kubechurn/internal/catalog"
	"github.com/kubechurn/kubechurn/internal/harness/campaign/suite"
	"github.com/kubechurn/kubechurn/internal/harness/campaign/trial"
	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/gather/observe"
	"github.com/kubechurn/kubechurn/internal/harness/report"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/specimen"
)

// attempt is one specimen under one built-in scenario. It must violate check or, without one, pass.
type attempt struct {
	specimen, scenario, check string
	maySkip                   bool
	// asAdmin runs a specimen that is meant for restricted RBAC without it.
	asAdmin bool
}

func entry(t *testing.T, name string) specimen.Entry {
	all := specimen.Catalogue()
	i := slices.IndexFunc(all, func(e specimen.Entry) bool { return e.Name == name })
	if i < 0 {
		t.Fatalf("there is no specimen %q", name)
	}
	return all[i]
}

func TestEachDefectIsCaughtAndItsTwinIsNot(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../docs/suite.md")
	if err != nil {
		t.Fatal(err)
	}
	self, _ := os.Executable()
	detectsRaces := observe.DetectsRaces(self)

	listed := []string{"duplicate-after-lost-response", "half-done"}
	var defects, twins, hotLoops []attempt
	for _, row := range regexp.MustCompile("(?m)^\\| `(.+)` \\| `(.+)` \\| `(.+)` \\| `(.+)` \\|$").FindAllStringSubmatch(string(page), -1) {
		defect, twin, name, id := entry(t, row[1]), row[2], row[3], row[4]
		listed = append(listed, defect.Name)
		if defect.Twin != twin || !slices.Contains(defect.Checks, id) {
			t.Errorf("the page pairs %s with %s and %s, the catalogue with %s and %v", defect.Name, twin, id, defect.Twin, defect.Checks)
		}
		if defect.Slow && !full() || id == check.DataRace && !detectsRaces {
			t.Logf("%s needs KUBECHURN_FULL=1 or -race", defect.Name)
			continue
		}
		if fails := (attempt{specimen: defect.Name, scenario: name, check: id}); id == check.HotLoop {
			hotLoops = append(hotLoops, fails)
		} else {
			defects = append(defects, fails)
		}
		if passes := (attempt{specimen: twin, scenario: name}); !slices.Contains(twins, passes) {
			twins = append(twins, passes)
		}
		if defect.File == specimen.Restricted {
			twins = append(twins, attempt{specimen: defect.Name, scenario: name, asAdmin: true})
		}
	}
	for _, e := range specimen.Catalogue() {
		if e.Twin != "" && !slices.Contains(listed, e.Name) {
			t.Errorf("the page does not list %s", e.Name)
		}
	}
	for _, name := range []string{"churn-http1", "repeated-write-errors", "slow-termination", "watches-end"} {
		twins = append(twins, attempt{specimen: "harmless", scenario: name})
	}
	twins = append(twins, attempt{specimen: "filling-bare", scenario: "churn-unique-names"}, attempt{specimen: "electing-pair", scenario: "restart"})
	// A loop that shares two cores with six control planes is no longer hot, so these have a round to themselves.
	runAttempts(t, append(defects, twins...), hotLoops)
}

func TestEveryTwinPassesTheDefaultSuite(t *testing.T) {
	if !full() {
		t.Skip("takes minutes: set KUBECHURN_FULL=1")
	}
	jobs, err := catalog.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	var attempts []attempt
	for _, e := range specimen.Catalogue() {
		for _, job := range jobs {
			// Only the scenario for the reference controller, and faults aimed at a namespace's own reads, may not apply.
			if e.Twin == "" {
				attempts = append(attempts, attempt{specimen: e.Name, scenario: job.Scenario.Name, maySkip: job.Scenario.Subject != "" || slices.Contains([]string{"cluster-wide", "late-inputs", "copying", "one-worker"}, e.Name)})
			}
		}
	}
	runAttempts(t, attempts)
}

// runAttempts uses many workers, since a defect shows by a deadline running out. Each round waits for the one before.
func runAttempts(t *testing.T, rounds ...[]attempt) {
	const workers = 6
	subjects := map[attempt]*subject.Subject{}
	for _, a := range slices.Concat(rounds...) {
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
	for _, round := range rounds {
		var running sync.WaitGroup
		for _, a := range round {
			running.Add(1)
			select {
			case err := <-stopped:
				t.Fatal(err)
			case queue <- func(ctx context.Context, env *trial.Environment) {
				defer running.Done()
				t.Run(a.specimen+"/"+a.scenario, func(t *testing.T) { a.run(ctx, t, env, subjects[a.subjectKey()]) })
			}:
			}
		}
		running.Wait()
	}
	close(queue)
	if err := <-stopped; err != nil {
		t.Fatal(err)
	}
}

func (a attempt) subjectKey() attempt {
	return attempt{specimen: a.specimen, asAdmin: a.asAdmin}
}

func (a attempt) subject(t *testing.T) *subject.Subject {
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
	// A defect and its twin get the same time, so that only the defect tells them apart. It allows for client-go's back-off.
	s.Timeouts.Served = 30 * time.Second
	return s
}

func (a attempt) run(ctx context.Context, t *testing.T, env *trial.Environment, s *subject.Subject) {
	jobs, err := catalog.Resolve([]string{a.scenario})
	if err != nil {
		t.Fatal(err)
	}
	res, err := env.Run(ctx, s, jobs[0].Scenario, trial.Options{Generic: true})
	switch {
	case err != nil:
		t.Fatal(err)
	case a.check != "":
		if !slices.ContainsFunc(res.Violations, func(v result.Violation) bool { return v.Check == a.check }) {
			t.Fatalf("want %s, got:\n%s", a.check, report.Describe(res))
		}
	case res.Verdict != result.Pass && (res.Verdict != result.Skipped || !a.maySkip):
		t.Fatalf("want a pass, got:\n%s", report.Describe(res))
	}
	t.Log(report.Describe(res))
}
