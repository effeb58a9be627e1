package suite

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/campaign/trial"
	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/report"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// fewestSweepsToSurvey is how many baseline runs a survey must save to be worth its cost.
const fewestSweepsToSurvey = 4

// survey learns in one run what the built-in sweeps would each need a run for.
func (r *runner) survey(ctx context.Context, env *trial.Environment) error {
	sweeps := map[*scenario.Scenario]bool{}
	for _, job := range r.Jobs {
		if job.Generic && trial.UsesSurvey(job.Scenario) {
			sweeps[job.Scenario] = true
		}
	}
	if len(sweeps) < fewestSweepsToSurvey {
		return nil
	}
	job := Job{Scenario: &scenario.Scenario{Name: "survey"}, Generic: true}
	r.recording.Console.Started(job.Label(), env.Awaited)
	defer r.recording.Console.Dropped(job.Label())
	return env.Survey(ctx, r.served, r.optionsFor(job))
}

// plan records the jobs that cannot test the subject, and puts the others in order. The longest start first, so that no
// worker is left alone with one at the end.
func (r *runner) plan(env *trial.Environment) error {
	steps, lengths := make([]int, len(r.Jobs)), make([]time.Duration, len(r.Jobs))
	for position, job := range r.Jobs {
		outline := env.Outline(r.served, job.Scenario, r.optionsFor(job))
		if probe := r.droppedProbeIn(job.Scenario); probe != "" {
			outline.Inapplicable = new(check.Unrun(job.Scenario.Name, result.Skipped, fmt.Sprintf("it needs the probe %s, which failed the preflight", probe)))
		}
		if outline.Inapplicable == nil {
			r.positions, steps[position], lengths[position] = append(r.positions, position), outline.Steps, roughLength(job.Scenario, outline.Steps)
		} else if err := r.record(position, *outline.Inapplicable); err != nil {
			return err
		}
	}
	if r.Workers != 1 && !r.FailFast && !r.Hold {
		slices.SortStableFunc(r.positions, func(a, b int) int {
			return cmp.Or(cmp.Compare(r.Jobs[a].Run, r.Jobs[b].Run), cmp.Compare(lengths[b], lengths[a]))
		})
	}
	var upcoming []report.Upcoming
	for _, position := range r.positions {
		upcoming = append(upcoming, report.Upcoming{Name: r.Jobs[position].Label(), Steps: steps[position]})
	}
	r.recording.Console.Expect(upcoming)
	return nil
}

// roughLength guesses how long a trial of that many steps takes. It serves only to put trials in order.
func roughLength(sc *scenario.Scenario, steps int) time.Duration {
	const usualStep, usualLease = 250 * time.Millisecond, 15 * time.Second
	length := time.Duration(steps) * usualStep
	scenario.Walk(sc.Steps, func(step scenario.Step) {
		switch {
		case step.Depose != nil:
			length += usualLease
		case step.Rotate != nil:
			length += cmp.Or(step.Rotate.Overlap, scenario.DefaultOverlap)
		}
	})
	return length
}

func (r *runner) droppedProbeIn(sc *scenario.Scenario) (dropped string) {
	has := func(s *subject.Subject, name string) bool {
		return slices.ContainsFunc(s.Tenant.Probes, func(p subject.Probe) bool { return p.Name == name })
	}
	scenario.Walk(sc.Steps, func(step scenario.Step) {
		for _, name := range step.Needs().Probes {
			if has(r.Subject, name) && !has(r.served, name) {
				dropped = name
			}
		}
	})
	return dropped
}
