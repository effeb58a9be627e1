package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/kubechurn/kubechurn/internal/harness/campaign/trial"
	"github.com/kubechurn/kubechurn/internal/harness/check"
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
	positions []int
	confirmed *trial.Confirmed
	hasFailed atomic.Bool
	isHolding atomic.Bool

	// The first worker that is ready runs the preflight and sets these. served is the subject without the probes that
	// failed it.
	preflight        sync.Once
	preflightErr     error
	preflightResults int
	served           *subject.Subject
	profile          *run.Profile
}

func (r *runner) do(ctx context.Context, env *trial.Environment, task int) (goOn bool, err error) {
	if r.preflight.Do(func() { r.preflightErr = r.prepare(ctx, env) }); r.preflightErr != nil {
		return false, r.preflightErr
	}
	if r.isOver() {
		return false, nil
	}
	env.Adopt(r.served, r.profile)
	err = r.runJob(ctx, env, r.positions[task])
	return !r.isOver(), err
}

func (r *runner) isOver() bool { return (r.FailFast || r.Hold) && r.hasFailed.Load() }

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

func (r *runner) runJob(ctx context.Context, env *trial.Environment, position int) error {
	job := r.Jobs[position]
	if probe := r.droppedProbeIn(job.Scenario); probe != "" {
		return r.record(position, check.Unrun(job.Scenario.Name, result.Skipped, fmt.Sprintf("it needs the probe %s, which failed the preflight", probe)))
	}
	r.recording.Console.Started(job.Label())
	options := trial.Options{
		HTTP1: r.HTTP1, Generic: job.Generic, Confirmed: r.confirmed,
		OnStep: func(text string) { r.recording.Console.Step(job.Label(), text) },
	}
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
	return env.Replay(ctx, r.served, job.Scenario, options, func() error { return r.hold(ctx, env, res) })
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
