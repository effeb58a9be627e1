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

// membershipChange is a join, a leave or a deletion. It can be made again after a finalizer has held it up.
type membershipChange func(context.Context, *tenant, tenancy.HoldLimit) error

// changeEach makes a change to each namespace. While the subject cannot see the change, it cannot remove its finalizer
// either, so a change that gets stuck then is finished later.
func (r *runner) changeEach(ctx context.Context, namespaces []string, change membershipChange) error {
	return forEach(ctx, namespaces, func(ctx context.Context, namespace string) error {
		t := r.lockTenant(namespace)
		defer t.Unlock()
		if err := r.finishChange(ctx, t); err != nil {
			return err
		}
		if !r.cannotSee(namespace) {
			return r.completeChange(ctx, t, change)
		}
		limit := r.Timeouts.Quiet
		if !r.isAnyDown() {
			// A gap may cover only other resources, and then the subject does see this change.
			limit = min(4*limit, r.Timeouts.Released)
		}
		if stuck, err := t.attempt(ctx, change, tenancy.HoldLimit(limit)); stuck == nil {
			return err
		}
		t.unfinished = change
		return nil
	})
}

// cannotSee reports whether a gap, a stop or a rival keeps the subject from seeing what happens to the namespace.
func (r *runner) cannotSee(namespace string) bool {
	return r.isAnyDown() || r.rivals.Load() > 0 ||
		slices.ContainsFunc(r.faultsOn(namespace), func(f model.FaultState) bool { return f.Traits == scenario.GapTraits() })
}

func (t *tenant) attempt(ctx context.Context, change membershipChange, limit tenancy.HoldLimit) (*tenancy.StuckError, error) {
	err := change(ctx, t, limit)
	t.isChanging, t.unfinished = err != nil, nil
	stuck, _ := errors.AsType[*tenancy.StuckError](err)
	return stuck, err
}

// completeChange makes a change and waits for it. A deletion that gets stuck is recorded as the subject's failure, unless
// a fault, a stop or a rival kept it from removing its finalizer. Then the steps end without blame.
func (r *runner) completeChange(ctx context.Context, t *tenant, change membershipChange) error {
	limit, cannotSee := tenancy.UntilDeadline, r.cannotSee(t.namespace)
	if cannotSee {
		limit = tenancy.HoldLimit(r.Timeouts.Released)
	} else if r.hasForcedDeletion() {
		limit = tenancy.HoldLimit(r.Timeouts.Quiet)
	}
	stuck, err := t.attempt(ctx, change, limit)
	if stuck == nil {
		return err
	}
	obstacle := "a stop or a rival"
	if faults := r.faultsOn(t.namespace); len(faults) > 0 {
		obstacle = faults[0].Name
	} else if !cannotSee && r.hasForcedDeletion() && r.Namespaces.StateOf(t.namespace).DeletingSince == 0 {
		obstacle = "a finalizer that was stuck before"
	} else if !cannotSee {
		return r.recordStuck(ctx, t, change, stuck)
	}
	t.unfinished = change
	return &halt{history.Halt{
		Cause:  history.Obstructed,
		Detail: fmt.Sprintf("%s cannot go while %s keeps the subject from acting: it is %s", t.namespace, obstacle, stuck.Holder),
	}}
}

func (r *runner) hasForcedDeletion() bool {
	return r.repeats.Load() > 0 && r.hasTimedOut(string(history.Deletion))
}

// recordStuck records a stuck deletion. In the cycles of a generic scenario it then removes the namespace by force and
// goes on, since the later cycles may show a leak. Only the first such deletion is waited for in full, and recorded.
func (r *runner) recordStuck(ctx context.Context, t *tenant, change membershipChange, stuck *tenancy.StuckError) error {
	standing := r.Namespaces.StateOf(t.namespace)
	forces := r.options.Generic && r.repeats.Load() > 0 && standing.DeletingSince != 0 && !stuck.IsByWebhook()
	if !r.hasForcedDeletion() {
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

func (r *runner) finishChange(ctx context.Context, t *tenant) error {
	if t.unfinished == nil {
		return nil
	}
	return r.completeChange(ctx, t, t.unfinished)
}

// finishChanges waits for the changes that were held up, if the subject can now act on them.
func (r *runner) finishChanges(ctx context.Context) error {
	if r.activeFaults() > 0 || r.cannotSee("") || r.branches.Load() > 0 {
		return nil
	}
	return forEach(ctx, r.Namespaces.Made(), func(ctx context.Context, namespace string) error {
		t := r.lockTenant(namespace)
		defer t.Unlock()
		return r.finishChange(ctx, t)
	})
}
