package suite

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/kubechurn/kubechurn/internal/harness/campaign/trial"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/session"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// Plan is a run of scenarios against one subject.
type Plan struct {
	Subject  *subject.Subject
	Jobs     []Job
	Workers  int
	HTTP1    bool
	FailFast bool
	Shard    *result.Shard
}

// Run carries out the plan. Whatever ends it early is in the report; an error means that it could not begin.
func Run(ctx context.Context, plan Plan, output Output) (*result.Report, error) {
	recording, err := Record(output, plan.Subject.Name, len(plan.Jobs), plan.Shard)
	if err != nil {
		return nil, err
	}
	workers := min(plan.Workers, len(plan.Jobs))
	if session.IsExclusive(plan.Subject) {
		workers = min(workers, 1)
	}
	queue := make(chan int, len(plan.Jobs))
	for _, position := range plan.order(workers) {
		queue <- position
	}
	close(queue)

	var failed atomic.Bool
	err = OnWorkers(ctx, workers, recording, func(ctx context.Context, env *trial.Environment) error {
		profile, err := env.Prepare(ctx, plan.Subject)
		if err != nil {
			return err
		}
		recording.Note(profile.Notes...)
		for position := range queue {
			if plan.FailFast && failed.Load() {
				break
			}
			verdict, err := plan.runJob(ctx, env, position, recording)
			if err != nil {
				return err
			}
			if verdict == result.Fail {
				failed.Store(true)
			}
		}
		return nil
	})
	unlisted, listErr := recording.accountForPassedOver()
	if results := recording.Results(); err == nil && len(results)+unlisted < len(plan.Jobs) {
		recording.Note(fmt.Sprintf("--fail-fast left %d scenarios unrun", len(plan.Jobs)-len(results)-unlisted))
	} else if err == nil {
		recording.Note(unusedWaivers(plan.Subject, results)...)
	}
	return recording.Finish(cmp.Or(err, listErr)), nil
}

func (p Plan) runJob(ctx context.Context, env *trial.Environment, position int, recording *Recording) (result.Verdict, error) {
	job := p.Jobs[position]
	recording.Console.Started(job.Label())
	res, err := env.Run(ctx, p.Subject, job.Scenario, trial.Options{
		HTTP1: p.HTTP1, Generic: job.Generic, OnStep: func(text string) { recording.Console.Step(job.Label(), text) },
	})
	if err != nil {
		return "", err
	}
	res.Run, res.Requested = job.Run, job.Requested
	if res.Inapplicable && job.Generic && !job.Requested {
		recording.passOver(position, res, job.Scenario.Subject != "")
		return res.Verdict, nil
	}
	replay := *job.Scenario
	replay.HTTP1 = replay.HTTP1 || p.HTTP1
	return res.Verdict, recording.Add(position, res, &replay)
}

// typicalTurns is what a rotation, or the wait for a Lease to run out, is taken to cost in cycles.
const typicalTurns = 12

// order starts the scenarios with the most cycles first, so that no worker is left alone with one at the end.
func (p Plan) order(workers int) []int {
	positions := make([]int, len(p.Jobs))
	cycles := make([]int, len(p.Jobs))
	for i, job := range p.Jobs {
		positions[i] = i
		scenario.Walk(job.Scenario.Steps, func(step scenario.Step) {
			switch {
			case step.Repeat != nil:
				cycles[i] += step.Repeat.Times
			case step.Fault != nil && step.Fault.Each != "", step.Depose != nil:
				cycles[i] += typicalTurns
			case step.Rotate != nil:
				cycles[i] += int(cmp.Or(step.Rotate.Overlap, scenario.DefaultOverlap).Seconds())
			}
		})
	}
	if workers > 1 && !p.FailFast {
		slices.SortStableFunc(positions, func(a, b int) int {
			return cmp.Or(cmp.Compare(p.Jobs[a].Run, p.Jobs[b].Run), cmp.Compare(cycles[b], cycles[a]))
		})
	}
	return positions
}

// unusedWaivers flags waivers that excused nothing in the scenarios to which they apply.
func unusedWaivers(s *subject.Subject, results []result.Scenario) []string {
	var notes []string
	for _, waiver := range s.Waivers {
		applied, used := false, false
		for _, res := range results {
			applied = applied || res.Verdict != result.Skipped && (waiver.Scenario == "" || waiver.Scenario == res.Name)
			used = used || slices.ContainsFunc(res.Waived, func(v result.Violation) bool { return waiver.Excuses(res.Name, v) })
		}
		if applied && !used {
			notes = append(notes, fmt.Sprintf("the waiver of %s (%s) excused nothing in this run: it may be obsolete", waiver.Check, waiver.Reason))
		}
	}
	return notes
}
