package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/kubechurn/kubechurn/internal/harness/campaign/trial"
	"github.com/kubechurn/kubechurn/internal/harness/campaign/usage"
	"github.com/kubechurn/kubechurn/internal/harness/preflight"
	"github.com/kubechurn/kubechurn/internal/harness/report"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/run"
	"github.com/kubechurn/kubechurn/internal/harness/secret"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// runner is what the workers of one run share.
type runner struct {
	Plan
	recording *Recording
	shared    *trial.Shared
	usage     *usage.Tally
	hasFailed atomic.Bool
	isHolding atomic.Bool

	// The first worker that is ready runs the preflight and sets these. served is the subject without the probes that
	// failed it.
	preflight        sync.Once
	preflightErr     error
	preflightResults int
	served           *subject.Subject
	profile          *run.Profile
	// positions are those of the jobs that apply to the subject, in the order in which they start.
	positions []int
}

func (r *runner) do(ctx context.Context, env *trial.Environment, task int) (goOn bool, err error) {
	env.OnClose = r.usage.Add
	if r.preflight.Do(func() { r.preflightErr = r.prepareAndPlan(ctx, env) }); r.preflightErr != nil {
		return false, r.preflightErr
	}
	if r.isOver() || task >= len(r.positions) {
		return false, nil
	}
	env.Adopt(r.served, r.profile)
	err = r.runJob(ctx, env, r.positions[task])
	return !r.isOver() && task+1 < len(r.positions), err
}

func (r *runner) isOver() bool { return (r.FailFast || r.Hold) && r.hasFailed.Load() }

// prepareAndPlan does all that comes before the first scenario.
func (r *runner) prepareAndPlan(ctx context.Context, env *trial.Environment) error {
	r.recording.Console.Started(preflight.Name, env.Awaited)
	err := r.prepare(ctx, env)
	if r.recording.Console.Dropped(preflight.Name); err != nil || r.isOver() {
		return err
	}
	if err := r.survey(ctx, env); err != nil {
		return err
	}
	return r.plan(env)
}

// prepare runs the preflight. If some probes fail while others are served, it reports that as a finding, and the run
// continues without them.
func (r *runner) prepare(ctx context.Context, env *trial.Environment) (err error) {
	r.recording.RunsOn(env)
	r.served = r.Subject
	r.profile, err = env.Prepare(ctx, r.served)
	if failed, isPreflight := errors.AsType[*preflight.Error](err); isPreflight && len(failed.Unserved) > 0 {
		res, replay := trial.JudgePreflight(failed, r.Subject)
		r.hasFailed.Store(res.Verdict == result.Fail && r.FailFast)
		r.preflightResults++
		if err := r.recording.Add(-2, res, replay); err != nil {
			return err
		}
		for _, name := range failed.Unserved {
			r.recording.Note(fmt.Sprintf("probe %s failed the preflight, so the scenarios ran without it", name))
		}
		r.served = r.Subject.WithoutProbes(failed.Unserved)
		r.profile, err = env.Prepare(ctx, r.served)
	}
	if err == nil {
		r.recording.Note(r.profile.Notes...)
	}
	return err
}

func (r *runner) optionsFor(job Job) trial.Options {
	return trial.Options{
		HTTP1: r.HTTP1, Generic: job.Generic, Share: job.Share, Shared: r.shared,
		OnStep: func(text string) { r.recording.Console.Step(job.Label(), text) },
	}
}

func (r *runner) runJob(ctx context.Context, env *trial.Environment, position int) error {
	job := r.Jobs[position]
	r.recording.Console.Started(job.Label(), env.Awaited)
	options := r.optionsFor(job)
	if r.FailFast || r.Hold {
		options.OnFailure = trial.Confirm
	}
	if r.Hold {
		options.Hold = func(res result.Scenario) error {
			if err := r.record(position, res); err != nil || r.isHolding.Swap(true) {
				return cmp.Or(err, errNotFirst)
			}
			return r.hold(ctx, env, res)
		}
	}
	res, err := env.Run(ctx, r.served, job.Scenario, options)
	if errors.Is(err, errNotFirst) {
		return nil
	}
	if err == nil {
		err = r.record(position, res)
	}
	if err != nil || !r.Hold || res.Verdict != result.Fail || r.isHolding.Swap(true) {
		return err
	}
	r.recording.Console.Println(job.Label() + " was known to fail only once its subject had stopped, so it runs again to be held")
	failing := job.Scenario
	if res.Narrowed != nil {
		if failing, err = scenario.Parse(failing.File, res.Narrowed); err != nil {
			return err
		}
	}
	return env.Replay(ctx, r.served, failing, options, func() error { return r.hold(ctx, env, res) })
}

func (r *runner) record(position int, res result.Scenario) error {
	job := r.Jobs[position]
	res.Run, res.Requested = job.Run, job.Requested
	if res.Inapplicable && job.Generic && !job.Requested {
		r.recording.addInapplicable(position, res)
		return nil
	}
	if res.Verdict == result.Fail {
		r.hasFailed.Store(true)
	}
	replay := *job.Scenario
	replay.HTTP1 = replay.HTTP1 || r.HTTP1
	return r.recording.Add(position, res, &replay)
}

var errNotFirst = errors.New("another failure is being held")

func (r *runner) hold(ctx context.Context, env *trial.Environment, res result.Scenario) error {
	kubeconfig, err := env.Cluster.WriteKubeconfig()
	if err != nil {
		return err
	}
	r.recording.Console.Println(fmt.Sprintf("\n%s\n\nThe cluster and the subject stay up until Ctrl-C. Faults are healed.\n  export KUBECONFIG=%s", report.Describe(secret.MaskedCopy(res)), report.ShellWord(kubeconfig)))
	<-ctx.Done()
	return context.Cause(ctx)
}
