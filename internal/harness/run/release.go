package run

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/history/live"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/session"
	"github.com/kubechurn/kubechurn/internal/harness/session/launch"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/spec/kinds"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// startOf says how the subject is installed before the steps.
func startOf(steps []scenario.Step) history.Start {
	switch first, _ := scenario.Find(steps, func(step scenario.Step) bool { return step.Upgrade != nil || step.InstallCRDs != "" }); {
	case first.Upgrade != nil:
		return history.PreviousRelease
	case first.InstallCRDs != "":
		return history.NoOptionalCRDs
	}
	return ""
}

// startSubject holds it against the subject if it does not get ready without its optional CRDs. The preflight has shown
// that it does with them.
func (r *runner) startSubject(ctx context.Context) (err error) {
	start := time.Now()
	if r.options.Start == history.PreviousRelease {
		_, err = r.StartFirst(ctx)
		return err
	}
	if err = r.Session.Start(ctx, r.profile.OwnWebhooks); r.options.Start == history.NoOptionalCRDs && errors.Is(err, launch.ErrNotReady) {
		r.record(history.Outcome{Of: history.ReadyAtFirst, Want: "it ready", Saw: err.Error(), Waited: time.Since(start)})
		return errStopEarly
	}
	return err
}

// InstallCRDs installs the optional CRDs. It then gives a subject that looks for them from time to time the chance to.
func (r *runner) InstallCRDs(ctx context.Context, _ string) error {
	start := r.Recorder.Now()
	r.Recorder.Record(history.Event{Installing: true})
	if err := r.InstallOptionalCRDs(ctx); err != nil {
		return err
	}
	defined := kinds.DefinedBy(r.Subject.OptionalCRDs)
	_, err := poll.Until(ctx, poll.After(r.Timeouts.Served), func() (bool, error) {
		return live.AskOfHistory(r.Recorder, func(h *history.History, _ *model.State) bool {
			return slices.ContainsFunc(h.Events, func(e history.Event) bool {
				return e.At > start && e.Request != nil && slices.ContainsFunc(defined, func(kind schema.GroupVersionKind) bool { return kind.Group == e.Request.Group })
			})
		}), nil
	})
	return err
}

// Rollout replaces the Pods of workloads, and runs the inner steps in the middle of that.
func (r *runner) Rollout(ctx context.Context, step *scenario.Rollout) error {
	if err := r.beforeEnd(ctx); err != nil {
		return err
	}
	return r.rollOut(ctx, step.Steps, func(p subject.Process) bool {
		return p.Workload != nil && slices.Contains(r.named(step.Process), p.Name)
	})
}

// Upgrade installs the present release over the previous one, as a package manager would: the manifests first, and
// then the Pods.
func (r *runner) Upgrade(ctx context.Context, step *scenario.Upgrade) error {
	r.Recorder.Record(history.Event{Installing: true})
	prune, err := r.InstallPresent(ctx)
	if err != nil {
		return err
	}
	if err := r.rollOut(ctx, step.Steps, func(p subject.Process) bool { return !p.Helper || p.Previous != nil }); err != nil {
		return err
	}
	return prune()
}

func (r *runner) rollOut(ctx context.Context, steps []scenario.Step, isMeant func(subject.Process) bool) error {
	if r.isAnyDown() {
		return errors.New("a process is stopped")
	}
	rollout, err := r.PlanRollout(ctx, isMeant)
	if err != nil {
		return err
	}
	defer r.changes.Add(1)
	for i, wave := range rollout.Waves {
		if err := r.beginWave(ctx, wave); err != nil {
			return err
		}
		if i == 0 {
			err = r.runSteps(ctx, steps)
		}
		for _, successor := range wave.Beside {
			if err == nil {
				err = r.Group.Retire(successor, r.Timeouts.Released)
			}
		}
		// A successor may wait for a lock that goes with the old Pod.
		if err == nil && i == len(rollout.Waves)-1 {
			err = rollout.RemoveOldPods(ctx)
		}
		if err != nil {
			return err
		}
		if err := r.Group.StartSuccessors(ctx, wave.After); err != nil {
			return err
		}
		if err := r.awaitSuccessors(ctx, slices.Concat(wave.Beside, wave.After)); err != nil {
			return err
		}
	}
	if r.isHindered("") {
		return nil
	}
	return errors.Join(r.awaitTurn(ctx), r.awaitReaction(ctx), r.finishChanges(ctx))
}

// beginWave returns when the old instances have ended, or have their successors beside them.
func (r *runner) beginWave(ctx context.Context, wave *session.Wave) error {
	for _, successor := range wave.After {
		r.Group.TakeDown(successor.Of, r.Timeouts.Released)
	}
	if err := r.Group.StartSuccessors(ctx, wave.Beside); err != nil {
		return err
	}
	// Kubernetes waits only for a readiness probe. The others get some time to come up, so that the overlap is a real one.
	if _, err := poll.Until(ctx, poll.After(r.Timeouts.Released), func() (bool, error) {
		return !slices.ContainsFunc(wave.Beside, func(s launch.Successor) bool {
			process := r.Group.Instance(s.Name)
			return process != nil && !s.MustPassProbe && !process.IsReady()
		}), nil
	}); err != nil {
		return err
	}
	return r.awaitSuccessors(ctx, slices.DeleteFunc(slices.Clone(wave.Beside), func(s launch.Successor) bool { return !s.MustPassProbe }))
}

// awaitSuccessors waits until they are ready, unless a fault that lasts may keep them from that.
func (r *runner) awaitSuccessors(ctx context.Context, successors []launch.Successor) error {
	for _, successor := range successors {
		if process := r.Group.Instance(successor.Name); process != nil && !r.hasLastingFault() {
			if err := r.awaitReady(ctx, process, history.RolledOut); err != nil {
				return err
			}
		}
	}
	return nil
}
