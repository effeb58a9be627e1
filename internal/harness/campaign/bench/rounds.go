package bench

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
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

// take gives up a metric whose sample fails, and carries on with a fresh visitor.
func (r *rig) take(ctx context.Context, metric string, sample sampler) (taken bool, err error) {
	took, err := sample(ctx)
	switch {
	case err == nil:
		r.took[metric] = append(r.took[metric], took)
		return true, nil
	case ctx.Err() != nil || metric == result.MetricFloor:
		return false, fmt.Errorf("%s: %w", metric, err)
	case metric == result.MetricAddFloor:
		r.giveUp(err, metric)
		r.lacksAddFloor = true
		return false, nil
	}
	r.giveUp(err, metric)
	r.holdsOn = r.holdsOn || metric == Remove
	if fresh := inTurn(ctx, r.moveVisitor, r.readmit); fresh != nil {
		return false, fmt.Errorf("%s: %w; and then: %w", metric, err, fresh)
	}
	return false, nil
}

func (r *rig) wantsAddFloor() bool { return r.wants(Add) && !r.lacksAddFloor }

func (r *rig) giveUp(cause error, metrics ...string) {
	r.failures = append(r.failures, fmt.Errorf("%s: %w", strings.Join(metrics, ", "), cause))
	r.Metrics = slices.DeleteFunc(slices.Clone(r.Metrics), func(metric string) bool { return slices.Contains(metrics, metric) })
}

// round takes floors only beside the subject, since no other is reported.
func (r *rig) round(ctx context.Context) error {
	floor := func(metric string, sample sampler, wanted bool) func(context.Context) error {
		return func(ctx context.Context) (err error) {
			if wanted && r.Of == result.OfSubject {
				_, err = r.take(ctx, metric, sample)
			}
			return err
		}
	}
	steps := []func(context.Context) error{
		floor(result.MetricFloor, r.timeFloor, true), floor(result.MetricAddFloor, r.timeAddFloor, r.wantsAddFloor()), r.visit,
	}
	// Whichever comes first meets what is left of the last add.
	rand.Shuffle(len(steps), func(i, j int) { steps[i], steps[j] = steps[j], steps[i] })
	return inTurn(ctx, steps...)
}

// visit has the visitor leave and come back.
func (r *rig) visit(ctx context.Context) (err error) {
	switch {
	case r.wants(Remove):
		if left, err := r.take(ctx, Remove, r.timeRemoval(r.leave, r.released)); !left {
			return err
		}
	case r.wants(Add):
		if err := r.dismissOrMove(ctx); err != nil {
			return err
		}
	default:
		return nil
	}
	if !r.wants(Add) {
		return r.readmit(ctx)
	}
	_, err = r.take(ctx, Add, r.timeAdd)
	return err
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
		taken, err := r.take(ctx, slow.metric, slow.sample)
		if err != nil {
			return err
		}
		if !taken {
			continue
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
	if _, _, err := r.setFloorLabel(ctx, `"true"`, watch.Added, func() {}); err != nil {
		return 0, err
	}
	if err := r.pause(ctx, jitter); err != nil {
		return 0, err
	}
	sent, seen, err := r.setFloorLabel(ctx, "null", watch.Deleted, func() {})
	return seen - sent, err
}

func (r *rig) timeRemoval(change func(context.Context) error, end func() goal) sampler {
	return func(ctx context.Context) (took time.Duration, err error) {
		if err := r.pause(ctx, jitter); err != nil {
			return 0, err
		}
		err = r.member.idle(longSample, func() (err error) {
			took, err = r.time(ctx, change, end())
			return err
		})
		return took, err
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
