package run

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/session/tenancy"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// membershipChange can be made again after a finalizer has held it up.
type membershipChange func(context.Context, *tenant, tenancy.HoldLimit) error

// changeEach does not wait for a finalizer that the subject cannot know about yet. That is left for when it can.
func (r *runner) changeEach(ctx context.Context, namespaces []string, change membershipChange) error {
	return forEach(ctx, namespaces, func(ctx context.Context, namespace string) error {
		t := r.lockTenant(namespace)
		defer t.Unlock()
		if err := r.finishHeldUp(ctx, t); err != nil {
			return err
		}
		if !r.isBlind(namespace) {
			return r.insist(ctx, t, change)
		}
		patience := r.Timeouts.Quiet
		if !r.isAnyDown() {
			// A gap may hide other things than this one.
			patience = min(4*patience, r.Timeouts.Released)
		}
		if stuck, err := t.attempt(ctx, change, tenancy.HoldLimit(patience)); stuck == nil {
			return err
		}
		t.heldUp = change
		return nil
	})
}

// isBlind reports whether a gap, a stop or a rival keeps the subject from seeing what happens to the namespace.
func (r *runner) isBlind(namespace string) bool {
	return r.isAnyDown() || r.rivals.Load() > 0 ||
		slices.ContainsFunc(r.faultsOn(namespace), func(f model.FaultState) bool { return f.Traits == scenario.GapTraits() })
}

func (t *tenant) attempt(ctx context.Context, change membershipChange, patience tenancy.HoldLimit) (*tenancy.StuckError, error) {
	err := change(ctx, t, patience)
	t.inDoubt, t.heldUp = err != nil, nil
	stuck, _ := errors.AsType[*tenancy.StuckError](err)
	return stuck, err
}

// insist holds a stuck deletion against the subject only if nothing kept it from removing its finalizer.
func (r *runner) insist(ctx context.Context, t *tenant, change membershipChange) error {
	patience, isBlind := tenancy.UntilDeadline, r.isBlind(t.namespace)
	if isBlind {
		patience = tenancy.HoldLimit(r.Timeouts.Released)
	} else if r.hasForced() {
		patience = tenancy.HoldLimit(r.Timeouts.Quiet)
	}
	stuck, err := t.attempt(ctx, change, patience)
	if stuck == nil {
		return err
	}
	obstacle := "a stop or a rival"
	if faults := r.faultsOn(t.namespace); len(faults) > 0 {
		obstacle = faults[0].Name
	} else if !isBlind && r.hasForced() && r.Namespaces.StateOf(t.namespace).DeletingSince == 0 {
		obstacle = "a finalizer that was stuck before"
	} else if !isBlind {
		return r.blameAndForce(ctx, t, change, stuck)
	}
	t.heldUp = change
	return &halt{history.Halt{
		Cause:  history.Obstructed,
		Detail: fmt.Sprintf("%s cannot go while %s keeps the subject from acting: it is %s", t.namespace, obstacle, stuck.Holder),
	}}
}

func (r *runner) hasForced() bool {
	return r.repeats.Load() > 0 && r.hasTimedOut(string(history.Deletion))
}

// blameAndForce gets a namespace out of the way of a generic scenario's further cycles, which may show a leak too.
// Only the first is waited for in full, so only that one is blamed.
func (r *runner) blameAndForce(ctx context.Context, t *tenant, change membershipChange, stuck *tenancy.StuckError) error {
	standing := r.Namespaces.StateOf(t.namespace)
	forces := r.options.Generic && r.repeats.Load() > 0 && standing.DeletingSince != 0 && !stuck.IsByWebhook()
	if !r.hasForced() {
		r.record(history.Outcome{
			Of: history.Deletion, Namespace: t.namespace, Resource: stuck.Resource, HeldBy: stuck.By, KeepsInputs: t.keepsInputs,
			Want: "it gone", Saw: stuck.Holder, Waited: stuck.Waited, Forced: forces,
		})
	}
	if !forces {
		return errStopEarly
	}
	r.markTimedOut(string(history.Deletion))
	if err := r.ForceDelete(ctx, t.namespace); err != nil {
		return err
	}
	_, err := t.attempt(ctx, change, tenancy.UntilDeadline)
	return err
}

func (r *runner) finishHeldUp(ctx context.Context, t *tenant) error {
	if t.heldUp == nil {
		return nil
	}
	return r.insist(ctx, t, t.heldUp)
}

// finishWhatWasUnseen waits for the changes that were held up, if the subject can now act on them.
func (r *runner) finishWhatWasUnseen(ctx context.Context) error {
	if r.activeFaults() > 0 || r.isBlind("") || r.branches.Load() > 0 {
		return nil
	}
	return forEach(ctx, r.Namespaces.Made(), func(ctx context.Context, namespace string) error {
		t := r.lockTenant(namespace)
		defer t.Unlock()
		return r.finishHeldUp(ctx, t)
	})
}
