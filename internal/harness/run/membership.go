package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/probe"
	"github.com/kubechurn/kubechurn/internal/harness/session/tenancy"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// Create is a step.
func (r *runner) Create(ctx context.Context, namespaces []string) error {
	if r.Subject.Tenant.Join.Everyone() {
		return r.Join(ctx, namespaces)
	}
	return forEach(ctx, namespaces, r.Namespaces.Create)
}

// Join is a step.
func (r *runner) Join(ctx context.Context, namespaces []string) error {
	return forEach(ctx, namespaces, r.join)
}

// Leave is a step.
func (r *runner) Leave(ctx context.Context, namespaces []string) error {
	return forEach(ctx, namespaces, func(ctx context.Context, namespace string) error { return r.change(ctx, namespace, r.leave) })
}

// Delete is a step.
func (r *runner) Delete(ctx context.Context, d *scenario.Delete) error {
	return forEach(ctx, d.Namespaces, func(ctx context.Context, namespace string) error {
		return r.change(ctx, namespace, func(ctx context.Context, t *tenant) error { return r.delete(ctx, t, d.Hold) })
	})
}

// change holds a stuck deletion against the subject only if no fault kept it from removing its finalizer.
func (r *runner) change(ctx context.Context, namespace string, do func(context.Context, *tenant) error) error {
	t := r.lockTenant(namespace)
	defer t.Unlock()
	err := do(ctx, t)
	t.inDoubt, t.obstructed = err != nil, nil
	stuck, isStuck := errors.AsType[*tenancy.StuckError](err)
	if !isStuck {
		return err
	}
	if faults := r.faultsOn(namespace); len(faults) > 0 {
		t.obstructed = func(ctx context.Context) error { return r.change(ctx, namespace, do) }
		return &halt{history.Halt{
			Cause:  history.Obstructed,
			Detail: fmt.Sprintf("%s cannot go while %s keeps the subject from acting: it is %s", namespace, faults[0].Name, stuck.Holder),
		}}
	}
	r.record(history.Outcome{Of: history.Deletion, Namespace: namespace, Want: "it gone", Saw: stuck.Holder, Waited: stuck.Waited})
	return errStopEarly
}

// finishObstructed is for when the faults have been healed.
func (r *runner) finishObstructed(ctx context.Context, namespace string) error {
	t := r.lockTenant(namespace)
	finish := t.obstructed
	t.Unlock()
	if finish == nil {
		return nil
	}
	return finish(ctx)
}

// join forgets results that must vanish but that the new membership rightly brings back under the same name.
func (r *runner) join(ctx context.Context, namespace string) error {
	return r.change(ctx, namespace, func(ctx context.Context, t *tenant) error {
		t.vanishing = slices.DeleteFunc(t.vanishing, func(j *job) bool { return probe.MayBeOld(j.Probe) || !j.InTenant && !j.OwnsObjects() })
		return r.Namespaces.Join(ctx, namespace)
	})
}

// leave forgives deletions that the subject has not handled yet: it owes a former tenant no more work.
func (r *runner) leave(ctx context.Context, t *tenant) error {
	start, wasMember := time.Now(), r.Namespaces.IsMember(t.namespace)
	if err := r.Namespaces.Leave(ctx, t.namespace); err != nil {
		return err
	}
	if wasMember && len(r.Subject.Tenant.Leave.Delete) > 0 {
		r.record(history.Outcome{Of: history.Deletion, Met: true, Namespace: t.namespace, Waited: time.Since(start)})
	}
	t.vanishing = slices.DeleteFunc(t.vanishing, func(j *job) bool { return !j.Probe.GoneAfterLeave })
	for _, j := range t.borrowed {
		j.seenDone = j.seenDone && j.Probe.GoneAfterLeave
	}
	for _, j := range t.vanishing {
		j.mustGo, j.since = history.GoneAfterLeave, r.Recorder.Now()
	}
	return nil
}

func (r *runner) delete(ctx context.Context, t *tenant, hold time.Duration) error {
	start, wasMember := time.Now(), r.Namespaces.IsMember(t.namespace)
	if err := r.Namespaces.Delete(ctx, t.namespace, hold); err != nil {
		return err
	}
	r.record(history.Outcome{Of: history.Deletion, Met: true, Namespace: t.namespace, Waited: time.Since(start)})
	var outliving []*job
	for _, j := range t.live {
		if j.Outside {
			j.orphaned, outliving = true, append(outliving, j)
			continue
		}
		if !j.InputsEndWithNamespace() {
			if err := r.takeBack(ctx, j); err != nil {
				return err
			}
		}
		switch {
		case !j.seenDone:
			continue
		case j.Probe.GoneAfterLeave:
			j.mustGo = history.GoneAfterLeave
		case j.Probe.GoneAfterDelete && wasMember && j.InputsEndWithNamespace():
			j.mustGo = history.GoneAfterDelete
		default:
			continue
		}
		j.since = r.Recorder.Now()
		t.vanishing = append(t.vanishing, j)
	}
	for _, j := range slices.Concat(t.vanishing, outliving, t.borrowed) {
		j.goesAnyway = j.ResultEndsWithNamespace()
	}
	t.live, t.racedLeave = outliving, false
	return nil
}
