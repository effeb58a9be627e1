package bench

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/kubechurn/kubechurn/internal/harness/result"
)

const (
	// warmUpRounds are run like the others and not counted.
	warmUpRounds = 2
	// slowShare is how many rounds there are to one sample of a slow metric.
	slowShare = 10
)

// sample runs the rounds. Each takes a sample of the floor, remove and add, and some of them one of the slow metrics,
// so that a change in the machine's speed reaches all of them alike.
func (r *rig) sample(ctx context.Context) (err error) {
	if !slices.ContainsFunc(r.Metrics, func(metric string) bool { return metric != Cost }) {
		return nil
	}
	// Only now: the API server ends watches that fall behind, as one may while all the residents join.
	if r.floor, err = r.watchFloor(ctx); err != nil {
		return fmt.Errorf("starting the bare watcher: %w", err)
	}
	defer r.floor.stop()
	for range warmUpRounds {
		if err := r.round(ctx); err != nil {
			return err
		}
	}
	clear(r.took)
	slow := min(r.Samples, max(r.Samples/slowShare, MinSamples))
	for i := range r.Samples {
		r.Progress(r.String()+": sampling", i, r.Samples)
		if err := r.round(ctx); err != nil {
			return err
		}
		if isDue := (i+1)*slow/r.Samples > i*slow/r.Samples; isDue {
			if err := r.slowRound(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

type sampler func(context.Context) (time.Duration, error)

func (r *rig) take(ctx context.Context, metric string, sample sampler) error {
	took, err := sample(ctx)
	if err != nil {
		return fmt.Errorf("%s: %w", metric, err)
	}
	r.took[metric] = append(r.took[metric], took)
	return nil
}

func (r *rig) round(ctx context.Context) error {
	floor := func(ctx context.Context) error { return r.take(ctx, result.MetricFloor, r.timeFloor) }
	if !r.wants(Remove) && !r.wants(Add) {
		return floor(ctx)
	}
	steps := []func(context.Context) error{floor, r.dismiss, r.readmit}
	if r.wants(Remove) {
		steps[1] = func(ctx context.Context) error { return r.take(ctx, Remove, r.timeRemoval(r.leave, r.released)) }
	}
	if r.wants(Add) {
		steps[2] = func(ctx context.Context) error { return r.take(ctx, Add, r.timeAdd) }
	}
	// Whichever comes first meets what is left of the last add.
	rand.Shuffle(2, func(i, j int) { steps[i], steps[j] = steps[j], steps[i] })
	return inTurn(ctx, steps...)
}

func (r *rig) slowRound(ctx context.Context) error {
	for _, slow := range []struct {
		metric string
		sample sampler
		next   []func(context.Context) error
	}{
		{RemoveUnder429, r.inStorm(r.timeRemoval(r.leave, r.released)), nil},
		{Exit, r.timeRemoval(r.leave, r.exited), nil},
		{ExitUnder429, r.inStorm(r.timeRemoval(r.leave, r.exited)), nil},
		{RemoveByDeletion, r.timeRemoval(r.delete, r.released), []func(context.Context) error{r.moveVisitor}},
	} {
		if !r.wants(slow.metric) {
			continue
		}
		if err := r.take(ctx, slow.metric, slow.sample); err != nil {
			return err
		}
		if err := inTurn(ctx, append(slow.next, r.readmit)...); err != nil {
			return fmt.Errorf("after %s: %w", slow.metric, err)
		}
	}
	return nil
}

func inTurn(ctx context.Context, steps ...func(context.Context) error) error {
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (r *rig) timeFloor(ctx context.Context) (time.Duration, error) {
	if _, err := r.setFloorLabel(ctx, `"true"`, watch.Added); err != nil {
		return 0, err
	}
	if err := pause(ctx, jitter); err != nil {
		return 0, err
	}
	return r.setFloorLabel(ctx, "null", watch.Deleted)
}

func (r *rig) timeRemoval(change func(context.Context) error, end func() goal) sampler {
	return func(ctx context.Context) (time.Duration, error) {
		if err := pause(ctx, jitter); err != nil {
			return 0, err
		}
		return r.time(ctx, change, end())
	}
}

func (r *rig) inStorm(sample sampler) sampler {
	return func(ctx context.Context) (time.Duration, error) {
		defer r.Proxy.HealAll()
		if err := r.startStorm(ctx); err != nil {
			return 0, err
		}
		return sample(ctx)
	}
}
