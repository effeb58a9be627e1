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
	"github.com/kubechurn/kubechurn/internal/harness/gather/observe"
	"github.com/kubechurn/kubechurn/internal/harness/report"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/run"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/specimen"
)

// trial is one specimen under one built-in scenario. It must violate check or, without one, pass.
type trial struct {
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
	var defects, twins, hotLoops []trial
	for _, row := range regexp.MustCompile("(?m)^\\| `(.+)` \\| `(.+)` \\| `(.+)` \\| `(.+)` \\|$").FindAllStringSubmatch(string(page), -1) {
		defect, twin, name, check := entry(t, row[1]), row[2], row[3], row[4]
		listed = append(listed, defect.Name)
		if defect.Twin != twin || !slices.Contains(defect.Checks, check) {
			t.Errorf("the page pairs %s with %s and %s, the catalogue with %s and %v", defect.Name, twin, check, defect.Twin, defect.Checks)
		}
		if defect.Slow && !full() || check == result.DataRace && !detectsRaces {
			t.Logf("%s needs KUBECHURN_FULL=1 or -race", defect.Name)
			continue
		}
		if fails := (trial{specimen: defect.Name, scenario: name, check: check}); check == result.HotLoop {
			hotLoops = append(hotLoops, fails)
		} else {
			defects = append(defects, fails)
		}
		if passes := (trial{specimen: twin, scenario: name}); !slices.Contains(twins, passes) {
			twins = append(twins, passes)
		}
		if defect.Restricted {
			twins = append(twins, trial{specimen: defect.Name, scenario: name, asAdmin: true})
		}
	}
	for _, e := range specimen.Catalogue() {
		if e.Twin != "" && !slices.Contains(listed, e.Name) {
			t.Errorf("the page does not list %s", e.Name)
		}
	}
	for _, name := range []string{"churn-http1", "repeated-write-errors", "slow-termination", "watches-end"} {
		twins = append(twins, trial{specimen: "harmless", scenario: name})
	}
	// A loop that shares two cores with six control planes is no longer hot, so these have a round to themselves.
	runTrials(t, append(defects, twins...), hotLoops)
}

func TestEveryTwinPassesTheDefaultSuite(t *testing.T) {
	if !full() {
		t.Skip("takes minutes: set KUBECHURN_FULL=1")
	}
	jobs, err := catalog.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	var trials []trial
	for _, e := range specimen.Catalogue() {
		for _, job := range jobs {
			// Only the scenario for the reference controller, and faults aimed at a namespace's own reads, may not apply.
			if e.Twin == "" {
				trials = append(trials, trial{specimen: e.Name, scenario: job.Scenario.Name, maySkip: job.Scenario.Subject != "" || e.Name == "cluster-wide"})
			}
		}
	}
	runTrials(t, trials)
}

// runTrials uses many workers, since a defect shows by a deadline running out. Each round waits for the one before.
func runTrials(t *testing.T, rounds ...[]trial) {
	const workers = 6
	subjects := map[trial]*subject.Subject{}
	for _, tr := range slices.Concat(rounds...) {
		if key := tr.subjectKey(); subjects[key] == nil {
			subjects[key] = tr.subject(t)
		}
	}
	queue, stopped := make(chan func(context.Context, *run.Environment)), make(chan error, 1)
	go func() {
		stopped <- suite.OnWorkers(t.Context(), workers, nil, func(ctx context.Context, env *run.Environment) error {
			for job := range queue {
				job(ctx, env)
			}
			return nil
		})
	}()
	for _, round := range rounds {
		var running sync.WaitGroup
		for _, tr := range round {
			running.Add(1)
			select {
			case err := <-stopped:
				t.Fatal(err)
			case queue <- func(ctx context.Context, env *run.Environment) {
				defer running.Done()
				t.Run(tr.specimen+"/"+tr.scenario, func(t *testing.T) { tr.run(ctx, t, env, subjects[tr.subjectKey()]) })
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

func (tr trial) subjectKey() trial {
	return trial{specimen: tr.specimen, asAdmin: tr.asAdmin}
}

func (tr trial) subject(t *testing.T) *subject.Subject {
	path, err := specimen.WriteSubject(t.TempDir(), entry(t, tr.specimen).Restricted && !tr.asAdmin)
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
	s.Processes[0].Command = slices.Concat([]string{self, "specimen", "--variant=" + tr.specimen}, s.Processes[0].Command[1:])
	if tr.check != "" {
		s.Timeouts.Served = 12 * time.Second
	} else {
		// client-go's back-off is for the default to allow for.
		s.Timeouts.Served = subject.DefaultTimeouts().Served
	}
	return s
}

func (tr trial) run(ctx context.Context, t *testing.T, env *run.Environment, s *subject.Subject) {
	jobs, err := catalog.Resolve([]string{tr.scenario})
	if err != nil {
		t.Fatal(err)
	}
	res, err := env.Run(ctx, s, jobs[0].Scenario, run.Options{Generic: true})
	switch {
	case err != nil:
		t.Fatal(err)
	case tr.check != "":
		if !slices.ContainsFunc(res.Violations, func(v result.Violation) bool { return v.Check == tr.check }) {
			t.Fatalf("want %s, got:\n%s", tr.check, report.Describe(res))
		}
	case res.Verdict != result.Pass && (res.Verdict != result.Skipped || !tr.maySkip):
		t.Fatalf("want a pass, got:\n%s", report.Describe(res))
	}
	t.Log(report.Describe(res))
}
