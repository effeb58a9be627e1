package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// expectServed gives fresh work and waits for it and for all earlier work. It then withdraws the earlier work,
// so that a correct subject holds as much after every cycle, and growth means a leak.
func (r *runner) expectServed(ctx context.Context, namespace string, e *scenario.Expect) error {
	t := r.lockTenant(namespace)
	defer t.Unlock()
	probes := r.probes(e.Probes)
	defer r.lockContestedInputs(probes)()
	changes, earlier := r.changes.Load(), ofProbes(t.live, probes)
	fresh, err := r.give(ctx, namespace, probes)
	if err != nil {
		return err
	}
	t.hold(fresh...)

	expected, givenAt := r.resultsDone(namespace, e), time.Now()
	expected.Fresh = idsOf(fresh)
	if err := r.awaitDone(ctx, expected); err != nil {
		return err
	}
	if len(e.Probes) == 0 {
		t.reactionTime = time.Since(givenAt)
	}
	// Until the fresh work showed that the subject has caught up, an inherited result may have passed for a new one.
	if slices.ContainsFunc(earlier, func(j *job) bool { return j.inherits }) {
		err = r.awaitDone(ctx, expected)
	}
	if err == nil {
		err = r.holdDone(ctx, expected, e.For)
	}
	if err != nil {
		return err
	}

	if _, err := r.lookOnce(ctx, namespace, func(o model.Obligation) bool { return keptObjects(o) && !slices.Contains(expected.Fresh, o.Work) }); err != nil {
		return err
	}
	if r.settling && r.options.Census {
		// A duplicate that has an owner would go with its input, and not be counted.
		t.heldBack, earlier = earlier, nil
	}
	if err := r.withdraw(ctx, t, earlier); err != nil || len(r.faultsOn(namespace)) > 0 {
		return err
	}
	if len(e.Probes) == 0 {
		t.verifiedAt = changes
	}
	return r.awaitCleanUp(ctx, namespace)
}

// expectDone gives no work, since that might make the subject look again at what it has dropped.
func (r *runner) expectDone(ctx context.Context, namespace string, e *scenario.Expect) error {
	t := r.lockTenant(namespace)
	defer t.Unlock()
	if !t.hasHadWork && len(r.workFor(namespace)) == 0 {
		return fmt.Errorf("%s has been given no work", namespace)
	}
	expected := r.resultsDone(namespace, e)
	if err := r.awaitDone(ctx, expected); err != nil {
		return err
	}
	if err := r.awaitEditsSettled(ctx, t); err != nil {
		return err
	}
	if err := r.awaitStatusCaughtUp(ctx, t); err != nil {
		return err
	}
	if err := r.holdDone(ctx, expected, e.For); err != nil {
		return err
	}
	if slices.ContainsFunc(r.faultsOn(namespace), func(f model.FaultState) bool { return !f.EndsByItself }) {
		return nil
	}
	return r.awaitCleanUp(ctx, namespace)
}

func (r *runner) resultsDone(namespace string, e *scenario.Expect) history.Expect {
	return history.Expect{Namespace: namespace, That: history.ResultsDone, Probes: e.Probes, Within: cmp.Or(e.Within, r.Timeouts.Served)}
}

// freshDone asks only for the results of work that has just been given.
func (r *runner) freshDone(namespace string, jobs []*job) history.Expect {
	return history.Expect{Namespace: namespace, That: history.ResultsDone, Fresh: idsOf(jobs), OnlyFresh: true, Within: r.Timeouts.Served}
}

// unservedError ends the steps after work that the model found not done in time.
type unservedError struct{ breached []model.Obligation }

func (e *unservedError) Error() string { return errStopEarly.Error() }
func (e *unservedError) Unwrap() error { return errStopEarly }

func stopIfBreached(decided []model.Obligation, err error) error {
	if breached := withStatus(decided, model.Breached); err == nil && len(breached) > 0 {
		return &unservedError{breached}
	}
	return err
}

// awaitDone waits for results to appear.
func (r *runner) awaitDone(ctx context.Context, expected history.Expect) error {
	r.expect(expected)
	hasWaitedLong := poll.After(min(r.Timeouts.Released, expected.Within/2))
	return stopIfBreached(r.lookUntilDecided(ctx, expected.Namespace, must(model.Appear), func() {
		if hasWaitedLong() {
			r.freeHeldWorker(expected.Namespace)
		}
	}))
}

// holdDone watches the results that have appeared for that long.
func (r *runner) holdDone(ctx context.Context, expected history.Expect, span time.Duration) error {
	if span == 0 {
		return nil
	}
	expected.Within, expected.For = 0, span
	r.expect(expected)
	return stopIfBreached(r.lookThroughout(ctx, expected.Namespace, span, must(model.Appear)))
}

// pokeWaitingWork keeps members' work going that causes no traffic unless it is poked, or given again.
func (r *runner) pokeWaitingWork(ctx context.Context) error {
	return r.eachIdleTenant(func(t *tenant) error {
		for _, j := range t.live {
			if j.seenDone || len(j.Probe.Poke) == 0 && j.Refusal() == nil || !r.Namespaces.IsMember(t.namespace) {
				continue
			}
			if _, err := r.look(ctx, j, r.Recorder.Now(), model.Obligation{Must: model.Appear}); err != nil {
				return err
			}
		}
		return nil
	})
}
