package run

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/kubechurn/kubechurn/internal/harness/gather"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/objects"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// namespacesAtOnce bounds the harness's own load on the API server when a step names many namespaces.
const namespacesAtOnce = 16

func (r *runner) runSteps(ctx context.Context, steps []scenario.Step) error {
	for i, step := range steps {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		r.beginStep(step.Line, step.String())
		if err := r.beginOrEndRest(ctx, step, steps[i+1:]); err != nil {
			return err
		}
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

// Repeat runs its steps once for each cycle, and takes the readings in which growth would show.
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

// Parallel runs the branches at once. The first that fails ends the others.
func (r *runner) Parallel(ctx context.Context, branches [][]scenario.Step) error {
	r.branches.Add(1)
	defer r.branches.Add(-1)
	group, ctx := errgroup.WithContext(ctx)
	for _, steps := range branches {
		group.Go(func() error { return r.runSteps(ctx, steps) })
	}
	return group.Wait()
}

// Apply creates or updates the scenario's own objects.
func (r *runner) Apply(ctx context.Context, templates []scenario.Object) error {
	for _, template := range templates {
		placed, err := r.Prober.Place(template, "", r.Prober.Lookup)
		if err != nil {
			return err
		}
		r.touch(placed.Namespace)
		r.Recorder.Record(history.Event{Applied: &history.Applied{Namespace: placed.Namespace}})
		var ref objects.Ref
		if err := untilAdmitted(ctx, r.Timeouts.Released, func() (err error) {
			ref, err = r.Prober.Objects.Apply(ctx, placed)
			return err
		}); err != nil {
			return err
		}
		if err := r.guardIfForeign(ctx, placed); err != nil {
			return err
		}
		r.mu.Lock()
		r.applied[fmt.Sprint(ref)] = true
		r.mu.Unlock()
	}
	return nil
}

// Remove deletes the scenario's own objects.
func (r *runner) Remove(ctx context.Context, templates []scenario.Object) error {
	for _, template := range templates {
		placed, err := r.Prober.Place(template, "", r.Prober.Lookup)
		if err != nil {
			return err
		}
		r.touch(placed.Namespace)
		r.Recorder.Record(history.Event{Applied: &history.Applied{Namespace: placed.Namespace}})
		if err := untilAdmitted(ctx, r.Timeouts.Released, func() error { return r.Prober.Objects.Delete(ctx, placed.Ref) }); err != nil {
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
