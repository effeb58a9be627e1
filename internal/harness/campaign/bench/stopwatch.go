package bench

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/session/probe"
)

const (
	// Before each timed change there is a pause of minPause plus up to jitter, in which earlier work dies down.
	minPause = 10 * time.Millisecond
	jitter   = 20 * time.Millisecond
	// serverTick is the period of the API server's progress requests. Adds are spread over it at random, or they would
	// fall into step with it.
	serverTick = 100 * time.Millisecond
	// longSample is the time after which a sample gives up its turn. By then, a few milliseconds lost to another worker
	// no longer matter.
	longSample = 300 * time.Millisecond
)

func (r *runner) pause(ctx context.Context, spread time.Duration) error {
	if err := r.worker.idle(0, func() error { return poll.Sleep(ctx, rand.N(spread)) }); err != nil {
		return err
	}
	return poll.Sleep(ctx, minPause)
}

// goal is what a wait ends at: first a state of the namespace's watches, and then each condition in turn.
type goal struct {
	namespace string
	watches   func(traffic) bool
	// wanted describes that state.
	wanted     string
	conditions []condition
	// lastIsSlow takes the time from the last condition even if that holds at the first poll, since it usually comes
	// well after the watches.
	lastIsSlow bool
	within     time.Duration
}

// condition is something that must be polled for. saw describes what was found, for the error if it never holds.
type condition func(ctx context.Context) (holds bool, saw string, err error)

func isDone(w *probe.Work) condition {
	return func(ctx context.Context) (bool, string, error) {
		sight, err := w.LookAndRemind(ctx)
		return sight.Done, fmt.Sprintf("probe %s wanted %s, and saw %s", w.Probe.Name, w.Want(), sight.Saw), err
	}
}

func isGone(w *probe.Work) condition {
	return func(ctx context.Context) (bool, string, error) {
		sight, err := w.Look(ctx)
		return sight.Gone, fmt.Sprintf("the result of probe %s is not gone (%s)", w.Probe.Name, sight.Saw), err
	}
}

// time returns how long it takes from sending the change until the goal is reached. The change runs concurrently with
// the wait, because it may return later than that, as a deletion does.
func (r *runner) time(ctx context.Context, change func(context.Context) error, g goal) (time.Duration, error) {
	var sent, reached time.Duration
	watched := r.watchCounter.when(g.namespace, g.watches)
	both, ctx := errgroup.WithContext(ctx)
	both.Go(func() error {
		sent = r.Recorder.Now()
		both.Go(func() (err error) {
			reached, err = r.follow(ctx, g, watched)
			return err
		})
		return change(ctx)
	})
	if err := both.Wait(); err != nil {
		return 0, err
	}
	if reached <= sent {
		return 0, fmt.Errorf("%s had reached its goal before the change was sent", g.namespace)
	}
	return reached - sent, nil
}

func (r *runner) await(ctx context.Context, g goal) error {
	_, err := r.follow(ctx, g, r.watchCounter.when(g.namespace, g.watches))
	return err
}

// follow waits for the goal, and returns the time at which it was reached. It polls no condition before the watches are
// right, so that polling does not slow down what is being timed.
func (r *runner) follow(ctx context.Context, g goal, watched <-chan time.Duration) (reached time.Duration, err error) {
	began := r.Recorder.Now()
	select {
	case reached = <-watched:
	case <-ctx.Done():
		return 0, context.Cause(ctx)
	case <-time.After(g.within):
		return 0, fmt.Errorf("after %s, %s has %d open watches: wanted %s", g.within, g.namespace, r.watchCounter.on(g.namespace).open, g.wanted)
	}
	for i, s := range g.conditions {
		at, waited, err := r.lookUntil(ctx, s, began, g.within)
		if err != nil {
			return 0, fmt.Errorf("%s: %w", g.namespace, err)
		}
		// A condition that holds at the first poll may have held for a long time, so it does not move the time.
		if waited || reached == 0 || g.lastIsSlow && i == len(g.conditions)-1 {
			reached = at
		}
	}
	return reached, nil
}

// lookUntil polls until the condition holds. It returns the time at which the successful poll was sent, and whether an
// earlier one failed. It pauses only in a long wait, for a hundredth of the time waited.
func (r *runner) lookUntil(ctx context.Context, s condition, began, within time.Duration) (at time.Duration, waited bool, err error) {
	for ; ; waited = true {
		at = r.Recorder.Now()
		holds, saw, err := s(ctx)
		switch {
		case ctx.Err() != nil:
			return 0, false, context.Cause(ctx)
		case err != nil || holds:
			return at, waited, err
		case at > began+within:
			return 0, false, fmt.Errorf("after %s, %s", within, saw)
		}
		if gap := (at - began) / 100; gap >= time.Millisecond {
			_ = poll.Sleep(ctx, gap)
		}
	}
}
