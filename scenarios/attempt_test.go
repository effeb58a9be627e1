package scenarios_test

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/kubechurn/kubechurn/internal/catalog"
	"github.com/kubechurn/kubechurn/internal/harness/campaign/suite"
	"github.com/kubechurn/kubechurn/internal/harness/campaign/trial"
	"github.com/kubechurn/kubechurn/internal/harness/report"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/session/pod"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/specimen"
	"github.com/kubechurn/kubechurn/internal/specimen/recorded"
)

// attempt is one specimen under one built-in scenario. It must violate check or, without one, pass.
type attempt struct {
	specimen, scenario, check string
	mayNotApply               bool
	// asAdmin runs a specimen that is meant for restricted RBAC without it.
	asAdmin bool
	// mirrored reverses the order of the tenants' names and of the probes.
	mirrored bool
	// isQuick gives it less time to serve, and a defect no second run to confirm growth or a difference.
	isQuick bool
}

func entry(t testing.TB, name string) specimen.Entry {
	all := specimen.Catalogue()
	i := slices.IndexFunc(all, func(e specimen.Entry) bool { return e.Name == name })
	if i < 0 {
		t.Fatalf("there is no specimen %q", name)
	}
	return all[i]
}

// A defect shows by a deadline running out, so most attempts only wait.
const manyWorkers = 7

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
	return attempt{specimen: a.specimen, asAdmin: a.asAdmin, mirrored: a.mirrored, isQuick: a.isQuick}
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
	// A defect and its control get the same time, so that only the defect tells them apart. It allows for client-go's back-off.
	s.Timeouts.Served = 30 * time.Second
	if a.isQuick {
		s.Timeouts.Served = 20 * time.Second
	}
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
	options := trial.Options{Generic: true, OnFailure: trial.Confirm}
	if a.isQuick && a.check != "" {
		options.OnFailure = trial.Stop
	}
	res, err := env.Run(ctx, s, sc, options)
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
