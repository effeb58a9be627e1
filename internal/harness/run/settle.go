package run

import (
	"context"
	"errors"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/gather"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/history/live"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// settle ends every scenario. It heals all faults, starts what is stopped, and gathers the evidence for every check,
// whatever the steps expected. If the steps ended because a wait timed out, it does not wait for the members again.
func (r *runner) settle(ctx context.Context, stopped error) error {
	outOfTime := errors.Is(stopped, errStopEarly)
	r.beginStep(0, "heal and settle")
	r.settling = true
	if err := errors.Join(r.healAll(ctx), r.healPods(ctx)); err != nil {
		return err
	}
	for _, process := range r.Subject.Processes {
		r.Group.BringUp(process.Name)
	}
	r.forgetTimeouts()
	if !outOfTime {
		err := r.verifyMembers(ctx)
		if outOfTime = errors.Is(err, errStopEarly); err != nil && !outOfTime {
			return err
		}
	}
	// No result is owed for an unusual input, so only silence shows that the subject has got to it.
	if r.wasVaried.Load() && !outOfTime {
		if err := r.awaitIdle(ctx, nil); err != nil {
			return err
		}
	}
	// An end state is worth comparing only if every step has run and the work is done.
	if r.options.Census && stopped == nil && !outOfTime {
		if err := r.takeCensus(ctx); err != nil {
			return err
		}
	}
	if err := r.withdrawHeldBack(ctx); err != nil {
		return err
	}
	if !outOfTime {
		if err := ignoreStop(r.verifyInputsGone(ctx)); err != nil {
			return err
		}
	}
	hasServed := live.Ask(r.Recorder, (*model.State).HasServed)
	if err := r.verifyNonMembers(ctx); err != nil {
		return err
	}
	if err := r.eachIdleTenant(func(t *tenant) error { return r.lookLast(ctx, t) }); err != nil {
		return err
	}
	if err := r.awaitWatchesAfterCycles(ctx); err != nil {
		return err
	}
	if err := r.collect(ctx, gather.AtEnd); err != nil || outOfTime {
		return err
	}
	if err := r.proveAlive(ctx); err != nil || hasServed {
		return ignoreStop(err)
	}
	// Only now is the subject known to get events, so its silence so far proved nothing. It is watched again.
	if err := r.verifyNonMembers(ctx); err != nil {
		return err
	}
	return ignoreStop(r.proveAlive(ctx))
}

// awaitWatchesAfterCycles lets the watches come back that a repeat has cut or refused. Each holds goroutines and
// descriptors, so readings in which growth would show must not depend on how many are open.
func (r *runner) awaitWatchesAfterCycles(ctx context.Context) error {
	members, _ := r.partition()
	_, err := poll.Until(ctx, poll.After(r.Timeouts.Served), func() (bool, error) {
		return !r.hasCycled || !slices.ContainsFunc(members, func(namespace string) bool { return !r.isSilenceMeaningful(namespace) }), nil
	})
	return err
}

func ignoreStop(err error) error {
	if errors.Is(err, errStopEarly) {
		return nil
	}
	return err
}

// partition splits the scenario's namespaces into members and others. One that is stuck in Terminating, or in the middle
// of a change, is neither.
func (r *runner) partition() (members, others []string) {
	for _, namespace := range r.Namespaces.Made() {
		t := r.lockTenant(namespace)
		isChanging := t.isChanging
		t.Unlock()
		switch standing := r.Namespaces.StateOf(namespace); {
		case isChanging, standing.DeletingSince != 0:
		case standing.Member:
			members = append(members, namespace)
		default:
			others = append(others, namespace)
		}
	}
	return members, others
}

func (r *runner) isVerified(namespace string) bool {
	t := r.lockTenant(namespace)
	defer t.Unlock()
	return t.verifiedAt == r.changes.Load()
}

func (r *runner) verifyMembers(ctx context.Context) error {
	if err := r.awaitReadyAgain(ctx); err != nil {
		return err
	}
	if err := r.finishChanges(ctx); err != nil {
		return err
	}
	members, _ := r.partition()
	r.servedAtEnd = slices.DeleteFunc(members, func(namespace string) bool {
		if r.options.ServeAtEnd != nil {
			return !r.options.ServeAtEnd(namespace)
		}
		return r.isVerified(namespace)
	})
	return forEach(ctx, r.servedAtEnd, func(ctx context.Context, namespace string) error {
		return r.expectServed(ctx, namespace, &scenario.Expect{})
	})
}

// verifyInputsGone sees that no finalizer keeps the inputs that were withdrawn from members. Those of an earlier
// membership are not looked for, since the subject may have left them when it let the tenant go.
func (r *runner) verifyInputsGone(ctx context.Context) error {
	members, _ := r.partition()
	return forEach(ctx, members, func(ctx context.Context, namespace string) error {
		t := r.lockTenant(namespace)
		defer t.Unlock()
		if !r.profile.HoldsInputs || r.Namespaces.StateOf(namespace).Joins > 1 {
			return nil
		}
		t.deleted = slices.DeleteFunc(t.deleted, func(j *job) bool { return len(j.Own()) > 1 })
		return r.awaitWithdrawnInputs(ctx, t)
	})
}

// forgetTimeouts has the final settling wait again for what timed out before, since a later failure may be another
// finding. It does so with and without waivers, so that a run has the same findings once they are waived.
func (r *runner) forgetTimeouts() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.timedOut) > 0 {
		clear(r.timedOut)
		r.changes.Add(1)
	}
}

func (r *runner) verifyNonMembers(ctx context.Context) error {
	_, others := r.partition()
	return forEach(ctx, others, func(ctx context.Context, namespace string) error {
		if err := r.verifyReleased(ctx, namespace); err != nil {
			return err
		}
		// A watch or a request may have come since, and each former tenant must be seen through to a decision.
		return errors.Join(r.awaitRelease(ctx, history.WatchesClosed, namespace, true), r.awaitRelease(ctx, history.TrafficEnded, namespace, true))
	})
}

// verifyReleased sees a namespace released. If a step has seen that since the last change, it only looks for copies,
// which work for other tenants may have brought since.
func (r *runner) verifyReleased(ctx context.Context, namespace string) error {
	if !r.isVerified(namespace) {
		return r.expectReleased(ctx, namespace, &scenario.Expect{})
	}
	t := r.lockTenant(namespace)
	defer t.Unlock()
	return r.expectAbsent(ctx, namespace, history.NoCopies, nil)
}
