package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/objects"
	"github.com/kubechurn/kubechurn/internal/harness/session/webhook"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// changeWork changes each tenant's work with do, which reports whether it found any to change. If it did not, missing
// says what the tenant has instead.
func (r *runner) changeWork(ctx context.Context, namespaces []string, missing string, do func(context.Context, *tenant) (bool, error)) error {
	return forEach(ctx, namespaces, func(ctx context.Context, namespace string) error {
		t := r.lockTenant(namespace)
		defer t.Unlock()
		defer r.lockContestedInputs(r.probes(nil))()
		if err := r.lookLast(ctx, t); err != nil {
			return err
		}
		r.touch(namespace)
		defer r.touch(namespace)
		changed, err := do(ctx, t)
		if err == nil && !changed && r.wasRefused.Load() {
			return &halt{history.Halt{Cause: history.Unfit, Detail: fmt.Sprintf("because of a webhook or an admission policy, %s has %s", namespace, missing)}}
		}
		if err == nil && !changed {
			return fmt.Errorf("%s has %s", namespace, missing)
		}
		return err
	})
}

// Update gives the tenants' work a new value.
func (r *runner) Update(ctx context.Context, namespaces []string) error {
	if err := r.awaitIdle(ctx, namespaces); err != nil {
		return err
	}
	return r.changeWork(ctx, namespaces, "no work that can be updated", func(ctx context.Context, t *tenant) (changed bool, err error) {
		for _, j := range t.live {
			// Until poked work is done, nothing shows that the subject is listening.
			if !j.Probe.CanBeUpdated() || j.IsObsolete() || len(j.Probe.Poke) > 0 && !j.seenDone {
				continue
			}
			r.touchAllFor(j.Shape)
			if changed, err = true, cmp.Or(j.Update(ctx), r.checkDelivered(j)); err != nil {
				if _, isUndone := errors.AsType[*objects.UndoneError](err); isUndone {
					// Its input does not have the value that its result is now expected to show.
					j.MarkOverwritten()
				}
				break
			}
		}
		return changed, err
	})
}

// Withdraw deletes the inputs of the tenants' work.
func (r *runner) Withdraw(ctx context.Context, namespaces []string) error {
	return r.changeWork(ctx, namespaces, "no input of its own to withdraw", func(ctx context.Context, t *tenant) (bool, error) {
		jobs := slices.DeleteFunc(slices.Clone(t.live), func(j *job) bool { return !j.OwnsObjects() })
		return len(jobs) > 0, r.withdraw(ctx, t, jobs)
	})
}

// Damage deletes or edits results that a probe promises back. It looks at all of them first, since several pieces of
// work may share one.
func (r *runner) Damage(ctx context.Context, d *scenario.Damage) error {
	if err := r.awaitIdle(ctx, d.Namespaces); err != nil {
		return err
	}
	return r.changeWork(ctx, d.Namespaces, "no result that is promised back after such damage", func(ctx context.Context, t *tenant) (bool, error) {
		harms := map[types.UID]func() error{}
		for _, id := range r.workFor(t.namespace) {
			j, err := r.jobOf(id, t.namespace)
			if err != nil {
				return false, err
			}
			promised := j.Part.RestoredAfter
			if !j.Part.Restores(d.By) {
				continue
			}
			sight, err := j.Look(ctx)
			if err != nil {
				return false, err
			}
			if harm := cmp.Or(d.By, promised[j.damages%len(promised)]); sight.Done {
				j.damages++
				j.AnnounceDamage(harm, sight)
				harms[sight.Object.GetUID()] = func() error { return j.Damage(ctx, harm, sight) }
			}
		}
		for _, harm := range harms {
			if err := harm(); webhook.IsDenial(err) {
				return false, &halt{history.Halt{Cause: history.Unfit, Detail: "a " + webhook.RefusalOf(err).Kind + " guards the result against damage"}}
			} else if err != nil {
				return false, err
			}
		}
		return len(harms) > 0, nil
	})
}
