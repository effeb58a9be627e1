package run

import (
	"cmp"
	"context"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/session/tenancy"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// Create makes namespaces that are no tenants, unless every namespace is one.
func (r *runner) Create(ctx context.Context, namespaces []string) error {
	if r.Subject.Tenant.Join.Everyone() {
		return r.Join(ctx, namespaces)
	}
	return r.changeEach(ctx, namespaces, func(ctx context.Context, t *tenant, _ tenancy.HoldLimit) error {
		return r.enter(ctx, t.namespace, r.Namespaces.Create)
	})
}

// Join makes namespaces tenants, and creates those that do not exist.
func (r *runner) Join(ctx context.Context, namespaces []string) error {
	return r.changeEach(ctx, namespaces, r.join)
}

// Leave ends the memberships of namespaces, which go on existing.
func (r *runner) Leave(ctx context.Context, namespaces []string) error {
	if r.Subject.Tenant.Join.Everyone() {
		return r.changeEach(ctx, namespaces, r.deleteInputs)
	}
	return r.changeEach(ctx, namespaces, r.leave)
}

// Delete deletes namespaces, and runs the inner steps while they are Terminating.
func (r *runner) Delete(ctx context.Context, d *scenario.Delete) error {
	hold := d.Hold
	if len(d.Steps) > 0 || d.PurgeAfter > 0 {
		hold = max(hold, time.Nanosecond)
		if err := r.changeEach(ctx, d.Namespaces, func(ctx context.Context, t *tenant, limit tenancy.HoldLimit) error {
			return r.depart(ctx, t, limit, func() error { return r.beginDelete(ctx, t, hold, d.PurgeAfter) })
		}); err != nil {
			return err
		}
		if err := r.runSteps(ctx, d.Steps); err != nil {
			return err
		}
		r.changes.Add(1)
	}
	return r.changeEach(ctx, d.Namespaces, func(ctx context.Context, t *tenant, limit tenancy.HoldLimit) error {
		return r.delete(ctx, t, hold, limit)
	})
}

func (r *runner) beginDelete(ctx context.Context, t *tenant, hold, purgeAfter time.Duration) error {
	if err := r.lookBeforeLeaving(ctx, t); err != nil {
		return err
	}
	if purgeAfter == 0 {
		return r.Namespaces.BeginDelete(ctx, t.namespace, hold)
	}
	err := r.Namespaces.DeferPurge(ctx, t.namespace, true)
	if err == nil {
		err = r.Namespaces.BeginDelete(ctx, t.namespace, hold)
	}
	if err == nil {
		err = poll.Sleep(ctx, purgeAfter)
	}
	return cmp.Or(err, r.Namespaces.DeferPurge(ctx, t.namespace, false))
}

func (r *runner) join(ctx context.Context, t *tenant, _ tenancy.HoldLimit) error {
	if err := r.enter(ctx, t.namespace, r.Namespaces.Join); err != nil {
		return err
	}
	return r.recreateInputs(ctx, t)
}

func (r *runner) leave(ctx context.Context, t *tenant, limit tenancy.HoldLimit) error {
	if err := r.lookBeforeLeaving(ctx, t); err != nil {
		return err
	}
	start, wasMember := time.Now(), r.Namespaces.IsMember(t.namespace)
	if err := r.depart(ctx, t, limit, func() error { return r.Namespaces.Leave(ctx, t.namespace, limit) }); err != nil {
		return err
	}
	if wasMember && len(r.Subject.Tenant.Leave.Deletes()) > 0 {
		r.record(history.Outcome{Of: history.Deletion, Met: true, Namespace: t.namespace, Waited: time.Since(start)})
	}
	return nil
}

func (r *runner) delete(ctx context.Context, t *tenant, hold time.Duration, limit tenancy.HoldLimit) error {
	if err := r.lookBeforeLeaving(ctx, t); err != nil {
		return err
	}
	start := time.Now()
	if err := r.depart(ctx, t, limit, func() error { return r.Namespaces.Delete(ctx, t.namespace, hold, limit) }); err != nil {
		return err
	}
	r.record(history.Outcome{Of: history.Deletion, Met: true, Namespace: t.namespace, Waited: time.Since(start)})
	var outliving []*job
	for _, j := range t.live {
		if j.Outside {
			outliving = append(outliving, j)
		} else if j.InputsEndWithNamespace() {
			j.MarkPurged()
		} else if err := r.takeBack(ctx, j); err != nil {
			return err
		}
	}
	t.live, t.withdrawn, t.endsByChance = outliving, nil, false
	return nil
}

// lookBeforeLeaving takes a last look at a member's results, and records that it is about to go. The subject may see a
// leave long before it is complete.
func (r *runner) lookBeforeLeaving(ctx context.Context, t *tenant) error {
	err := r.lookLast(ctx, t)
	if r.Namespaces.IsMember(t.namespace) {
		r.Namespaces.Record(t.namespace, history.Leaving)
	}
	return err
}
