package run

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kubechurn/kubechurn/internal/harness/gather"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/launch"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// namespacesAtOnce bounds the harness's own load on the API server when a step names many namespaces.
const namespacesAtOnce = 16

func (r *runner) runSteps(ctx context.Context, steps []scenario.Step) error {
	for _, step := range steps {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		r.beginStep(step.Line, step.String())
		if step.Expect == nil && step.Repeat == nil {
			r.changes.Add(1)
		}
		if err := step.Do(ctx, r); err != nil {
			return r.locate(step, err)
		}
	}
	return nil
}

// forEach lets every namespace finish, so that one's failure does not hide another's.
func forEach(ctx context.Context, namespaces []string, do func(context.Context, string) error) error {
	var group errgroup.Group
	group.SetLimit(namespacesAtOnce)
	for _, namespace := range namespaces {
		group.Go(func() error { return do(ctx, namespace) })
	}
	return group.Wait()
}

// Repeat is a step.
func (r *runner) Repeat(ctx context.Context, repeat *scenario.Repeat) error {
	isOutermost := r.repeats.Add(1) == 1 && r.branches.Load() == 0
	defer r.repeats.Add(-1)
	for cycle := 1; cycle <= repeat.Times; cycle++ {
		steps := make([]scenario.Step, len(repeat.Steps))
		for i, step := range repeat.Steps {
			steps[i] = step.WithCycle(cycle)
		}
		if err := r.runSteps(ctx, steps); err != nil {
			return err
		}
		if isOutermost {
			if err := r.endCycle(ctx, cycle, repeat.Times); err != nil {
				return err
			}
		}
		if cycle < repeat.Times {
			if err := r.collect(ctx, gather.InPassing); err != nil {
				return err
			}
		}
	}
	return r.collect(ctx, gather.AtRest)
}

// Parallel is a step.
func (r *runner) Parallel(ctx context.Context, branches [][]scenario.Step) error {
	r.branches.Add(1)
	defer r.branches.Add(-1)
	group, ctx := errgroup.WithContext(ctx)
	for _, steps := range branches {
		group.Go(func() error { return r.runSteps(ctx, steps) })
	}
	return group.Wait()
}

// Restart does not wait for readiness under a fault, which may rightly keep the process from being ready.
func (r *runner) Restart(ctx context.Context, target string) error {
	// The process's leaks end with it, so they are judged now.
	if err := r.collect(ctx, gather.AtRest); err != nil {
		return err
	}
	// A fresh process would cover up for one that had seized up.
	if r.branches.Load() == 0 && r.activeFaults() == 0 && history.Ask(r.Recorder, (*history.State).RestsOnSilence) {
		if err := r.proveAlive(ctx); err != nil {
			return err
		}
	}
	for _, process := range r.Subject.Processes {
		if target == scenario.AllProcesses && !process.Helper || target == process.Name {
			r.Group.Restart(process.Name)
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if r.activeFaults() > 0 {
		return nil
	}
	return r.awaitReadyAgain(ctx)
}

func (r *runner) awaitReadyAgain(ctx context.Context) error {
	for _, process := range r.Group.Processes {
		start := time.Now()
		err := process.AwaitReady(ctx)
		if errors.Is(err, launch.ErrNotReady) && !process.Helper {
			r.record(history.Outcome{Of: history.ReadyAgain, Process: process.Name, Want: "it ready", Saw: err.Error(), Waited: time.Since(start)})
			return errStopEarly
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Apply is a step.
func (r *runner) Apply(ctx context.Context, templates []scenario.Object) error {
	for _, template := range templates {
		placed, err := r.Prober.Place(template, "", r.Prober.Lookup)
		if err != nil {
			return err
		}
		r.touch(placed.Namespace)
		ref, err := r.Prober.Objects.Apply(ctx, placed)
		if err != nil {
			return err
		}
		r.mu.Lock()
		r.applied[fmt.Sprint(ref)] = true
		r.mu.Unlock()
	}
	return nil
}

// Remove is a step.
func (r *runner) Remove(ctx context.Context, templates []scenario.Object) error {
	for _, template := range templates {
		placed, err := r.Prober.Place(template, "", r.Prober.Lookup)
		if err != nil {
			return err
		}
		r.touch(placed.Namespace)
		if err := r.Prober.Objects.Delete(ctx, placed.Ref); err != nil {
			return err
		}
		r.mu.Lock()
		delete(r.applied, fmt.Sprint(placed.Ref))
		r.mu.Unlock()
	}
	return nil
}

func (r *runner) touch(namespace string) {
	if r.Namespaces.Exists(namespace) {
		r.Namespaces.Record(namespace, history.Touched)
	}
}
