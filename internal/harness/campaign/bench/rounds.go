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
	// slowShare is the number of rounds for each sample of a slow metric.
	slowShare = 10
	// baselineShare is the number of the subject's samples for each of a baseline's. No test for a regression reads those,
	// and a baseline spends most of a sample asleep in a poll or a back-off.
	baselineShare = 3
)

// sample runs the rounds. Each round samples the floor, remove and add, and some also sample the slow metrics.
// Interleaving them means that a change in the machine's speed affects all alike.
func (r *runner) sample(ctx context.Context) (err error) {
	if !slices.ContainsFunc(r.Metrics, func(metric string) bool { return metric != Cost }) {
		return nil
	}
	// Start the watcher only now. The API server ends a watch that falls behind, as one may while all the background
	// tenants join.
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
	if r.Of != result.OfSubject {
		r.Samples, slow = (r.Samples+baselineShare-1)/baselineShare, (slow+baselineShare-1)/baselineShare
	}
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

// take takes one sample. If that fails, it gives the metric up, and continues with a new namespace for the measured
// tenant.
func (r *runner) take(ctx context.Context, metric string, sample sampler) (taken bool, err error) {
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
	r.neverReleases = r.neverReleases || metric == Remove
	if fresh := inOrder(ctx, r.newMeasuredNamespace, r.rejoin); fresh != nil {
		return false, fmt.Errorf("%s: %w; and then: %w", metric, err, fresh)
	}
	return false, nil
}

func (r *runner) wantsAddFloor() bool { return r.wants(Add) && !r.lacksAddFloor }

func (r *runner) giveUp(cause error, metrics ...string) {
	r.failures = append(r.failures, fmt.Errorf("%s: %w", strings.Join(metrics, ", "), cause))
	r.Metrics = slices.DeleteFunc(slices.Clone(r.Metrics), func(metric string) bool { return slices.Contains(metrics, metric) })
}

// round samples remove and add once. It samples the floors only for the subject, since the baselines' floors are not
// reported.
func (r *runner) round(ctx context.Context) error {
	floor := func(metric string, sample sampler, wanted bool) func(context.Context) error {
		return func(ctx context.Context) (err error) {
			if wanted && r.Of == result.OfSubject {
				_, err = r.take(ctx, metric, sample)
			}
			return err
		}
	}
	steps := []func(context.Context) error{
		floor(result.MetricFloor, r.timeFloor, true), floor(result.MetricAddFloor, r.timeAddFloor, r.wantsAddFloor()), r.leaveAndRejoin,
	}
	// Shuffle the order, since whichever comes first is slowed by what is left of the last add.
	rand.Shuffle(len(steps), func(i, j int) { steps[i], steps[j] = steps[j], steps[i] })
	return inOrder(ctx, steps...)
}

// leaveAndRejoin has the measured tenant leave and join again, and times whichever of the two is wanted.
func (r *runner) leaveAndRejoin(ctx context.Context) (err error) {
	switch {
	case r.wants(Remove):
		if left, err := r.take(ctx, Remove, r.timeRemoval(r.leave, r.released)); !left {
			return err
		}
	case r.wants(Add):
		if err := r.leaveOrReplace(ctx); err != nil {
			return err
		}
	default:
		return nil
	}
	if !r.wants(Add) {
		return r.rejoin(ctx)
	}
	_, err = r.take(ctx, Add, r.timeAdd)
	return err
}

func (r *runner) slowRound(ctx context.Context) error {
	for _, slow := range []struct {
		metric string
		sample sampler
		next   []func(context.Context) error
	}{
		{RemoveUnder429, r.inStorm(r.timeRemoval(r.leave, r.released)), nil},
		{Exit, r.timeRemoval(r.leave, r.exited), nil},
		{ExitUnder429, r.inStorm(r.timeRemoval(r.leave, r.exited)), nil},
		{RemoveByDeletion, r.timeRemoval(r.delete, r.released), []func(context.Context) error{r.newMeasuredNamespace}},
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
		if err := inOrder(ctx, append(slow.next, r.rejoin)...); err != nil {
			return fmt.Errorf("after %s: %w", slow.metric, err)
		}
	}
	return nil
}

func inOrder(ctx context.Context, steps ...func(context.Context) error) error {
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (r *runner) timeFloor(ctx context.Context) (time.Duration, error) {
	if _, _, err := r.setFloorLabel(ctx, `"true"`, watch.Added, func() {}); err != nil {
		return 0, err
	}
	if err := r.pause(ctx, jitter); err != nil {
		return 0, err
	}
	sent, seen, err := r.setFloorLabel(ctx, "null", watch.Deleted, func() {})
	return seen - sent, err
}

func (r *runner) timeRemoval(change func(context.Context) error, end func() goal) sampler {
	return func(ctx context.Context) (took time.Duration, err error) {
		if err := r.pause(ctx, jitter); err != nil {
			return 0, err
		}
		err = r.worker.idle(longSample, func() (err error) {
			took, err = r.time(ctx, change, end())
			return err
		})
		return took, err
	}
}

func (r *runner) inStorm(sample sampler) sampler {
	return func(ctx context.Context) (time.Duration, error) {
		defer r.Proxy.HealAll()
		if err := r.startStorm(ctx); err != nil {
			return 0, err
		}
		return sample(ctx)
	}
}
