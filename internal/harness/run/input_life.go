package run

import (
	"context"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/probe"
	"github.com/kubechurn/kubechurn/internal/harness/session/tenancy"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// Where every namespace is a tenant, none can leave. What comes and goes for such a subject is the input. So a leave
// deletes the tenant's inputs, and the next join creates them again. The namespace stays a member throughout.

// deleteInputs withdraws the tenant's work, and waits until the finalizers have let its inputs go.
func (r *runner) deleteInputs(ctx context.Context, t *tenant, limit tenancy.HoldLimit) error {
	if err := r.lookLast(ctx, t); err != nil {
		return err
	}
	start, own := time.Now(), slices.DeleteFunc(slices.Clone(t.live), func(j *job) bool { return !j.OwnsObjects() })
	t.withdrawn = append(t.withdrawn, own...)
	r.touch(t.namespace)
	if err := r.withdraw(ctx, t, own); err != nil || len(t.withdrawn) == 0 {
		return err
	}
	for _, j := range t.withdrawn {
		for _, ref := range j.Own() {
			if err := r.Namespaces.AwaitDeleted(ctx, t.namespace, ref, limit); err != nil {
				return err
			}
		}
	}
	r.record(history.Outcome{Of: history.Deletion, Met: true, Namespace: t.namespace, Waited: time.Since(start)})
	return nil
}

// recreateInputs gives the work that deleteInputs took, under the same names where nothing is in the way.
func (r *runner) recreateInputs(ctx context.Context, t *tenant) error {
	if len(t.withdrawn) == 0 {
		return nil
	}
	defer r.lockContestedInputs(r.probes(nil))()
	for len(t.withdrawn) > 0 {
		earlier := t.withdrawn[0]
		inputs, results, err := earlier.Remains(ctx)
		if err != nil {
			return err
		}
		name := earlier.Name()
		if isInTheWay(earlier.Work, inputs, results) {
			name, results = "", nil
		}
		j, err := r.giveWith(ctx, t.namespace, r.Installed().ProbeNamed(earlier.Probe.Name), probe.Giving{Name: name})
		if err != nil {
			return err
		}
		t.hold(j)
		r.markInherited(j, results)
		t.withdrawn = t.withdrawn[1:]
	}
	return nil
}

// expectInputsReleased waits until the inputs and the results that must go with them are gone. With a for, it then
// sees that the results stay away, and that the subject's writes about the namespace end.
func (r *runner) expectInputsReleased(ctx context.Context, namespace string, e *scenario.Expect) error {
	if err := r.awaitInputsGone(ctx, namespace, e); err != nil || e.For == 0 {
		return err
	}
	if err := r.expectKept(ctx, namespace, &scenario.Expect{For: e.For}); err != nil {
		return err
	}
	return r.awaitInputsGone(ctx, namespace, e)
}

func (r *runner) awaitInputsGone(ctx context.Context, namespace string, e *scenario.Expect) error {
	t := r.lockTenant(namespace)
	defer t.Unlock()
	if err := r.finishChange(ctx, t); err != nil {
		return err
	}
	// A result that was seen gone may have been made again since, by a write that was still on its way.
	r.expect(history.Expect{Namespace: namespace, That: history.WithdrawnGone, Fresh: idsOf(ofProbes(t.withdrawn, r.probes(e.Probes))), Within: e.Within})
	return r.awaitCleanUp(ctx, namespace)
}
