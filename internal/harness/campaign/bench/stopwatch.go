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
	// A timed change follows a pause of breather and up to jitter more, in which earlier work dies down.
	breather = 10 * time.Millisecond
	jitter   = 20 * time.Millisecond
	// serverTick is the period of the API server's progress requests, onto which adds would otherwise lock.
	serverTick = 100 * time.Millisecond
	// longSample is the time past which a neighbour's few milliseconds no longer matter to a sample.
	longSample = 300 * time.Millisecond
)

func (r *rig) pause(ctx context.Context, spread time.Duration) error {
	if err := r.member.idle(0, func() error { return poll.Sleep(ctx, rand.N(spread)) }); err != nil {
		return err
	}
	return poll.Sleep(ctx, breather)
}

// goal is where a wait ends: at a state of a namespace's watches, and then of each sign in turn.
type goal struct {
	namespace string
	watches   func(traffic) bool
	// wanted describes that state.
	wanted string
	signs  []sign
	// lastIsSlow times the last sign by its look even if that is the first, since it may well trail the watches.
	lastIsSlow bool
	within     time.Duration
}

// sign is something that only a look can see. saw is for the error if it never holds.
type sign func(ctx context.Context) (holds bool, saw string, err error)

func isDone(w *probe.Work) sign {
	return func(ctx context.Context) (bool, string, error) {
		sight, err := w.LookAndRetry(ctx)
		return sight.Done, fmt.Sprintf("probe %s wanted %s, and saw %s", w.Probe.Name, w.Want(), sight.Saw), err
	}
}

func isGone(w *probe.Work) sign {
	return func(ctx context.Context) (bool, string, error) {
		sight, err := w.Look(ctx)
		return sight.Gone, fmt.Sprintf("the result of probe %s is not gone (%s)", w.Probe.Name, sight.Saw), err
	}
}

// time returns how long it takes from sending the change until the goal is reached. The change runs beside the wait,
// because its own end, such as a namespace being gone, may come later.
func (r *rig) time(ctx context.Context, change func(context.Context) error, g goal) (time.Duration, error) {
	var sent, reached time.Duration
	watched := r.ledger.when(g.namespace, g.watches)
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

func (r *rig) await(ctx context.Context, g goal) error {
	_, err := r.follow(ctx, g, r.ledger.when(g.namespace, g.watches))
	return err
}

// follow returns when the goal was reached. It looks at no sign before the watches are right, so that its looks do not
// slow down what it is timing.
func (r *rig) follow(ctx context.Context, g goal, watched <-chan time.Duration) (reached time.Duration, err error) {
	began := r.Recorder.Now()
	select {
	case reached = <-watched:
	case <-ctx.Done():
		return 0, context.Cause(ctx)
	case <-time.After(g.within):
		return 0, fmt.Errorf("after %s, %s has %d open watches: wanted %s", g.within, g.namespace, r.ledger.on(g.namespace).open, g.wanted)
	}
	for i, s := range g.signs {
		at, waited, err := r.lookUntil(ctx, s, began, g.within)
		if err != nil {
			return 0, fmt.Errorf("%s: %w", g.namespace, err)
		}
		// A sign that holds at the first look may have held for long: it is no reason to move the time.
		if waited || reached == 0 || g.lastIsSlow && i == len(g.signs)-1 {
			reached = at
		}
	}
	return reached, nil
}

// lookUntil returns when the look that saw the sign was sent, and whether an earlier one failed. Looks follow each other
// at once; only a long wait gets pauses, of a hundredth of its length.
func (r *rig) lookUntil(ctx context.Context, s sign, began, within time.Duration) (at time.Duration, waited bool, err error) {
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
