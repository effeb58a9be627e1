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

// Inputs are named here by their place in the probe's list, from 0.

// Assemble gives fresh work one input at a time, and waits until it is done.
func (r *runner) Assemble(ctx context.Context, step *scenario.InTurn) error {
	return forEach(ctx, step.Namespaces, func(ctx context.Context, namespace string) error {
		t := r.lockTenant(namespace)
		defer t.Unlock()
		defer r.lockContestedInputs(r.probes(nil))()
		defer r.touch(namespace)
		// Each batch has at most one piece of work of each probe.
		var batches [][]*job
		for _, p := range r.probes(step.Probes()) {
			orders := p.Orders()
			if step.Order != nil {
				orders = [][]int{step.Places()}
			}
			for i, order := range orders {
				if r.profile.Mutates && step.Order == nil {
					order = p.WithMutatedLast(order)
				}
				j, err := r.giveWith(ctx, namespace, p, probe.Giving{Order: order})
				if err != nil {
					return err
				}
				if t.hold(j); i == len(batches) {
					batches = append(batches, nil)
				}
				batches[i] = append(batches[i], j)
			}
		}
		if batches == nil {
			return fmt.Errorf("%s can be given no input of its own", namespace)
		}
		return r.assemble(ctx, namespace, batches)
	})
}

// assemble gives the last inputs batch by batch. Were they to come together, a subject that looks at all of a tenant's
// work on any event would not show that it misses one of them.
func (r *runner) assemble(ctx context.Context, namespace string, batches [][]*job) error {
	all := slices.Concat(batches...)
	for turn := range longestOrder(all, (*job).Order) - 1 {
		for _, j := range all {
			if order := j.Order(); turn < len(order)-1 {
				if err := j.GiveInput(ctx, order[turn]); err != nil {
					return err
				}
			}
		}
		if err := r.awaitReaction(ctx); err != nil {
			return err
		}
	}
	for i, batch := range batches {
		for _, j := range batch {
			r.touchAllFor(j.Shape)
			if err := errors.Join(j.GiveInput(ctx, j.Order()[len(j.Order())-1]), j.FinishInTurn(ctx)); err != nil {
				return err
			}
		}
		if r.isHindered(namespace) {
			continue
		}
		if err := r.awaitDone(ctx, r.freshDone(namespace, batch)); err != nil {
			// What is left lacks an input, so nothing is owed for it.
			for _, j := range slices.Concat(batches[i+1:]...) {
				j.MarkOverwritten()
			}
			return err
		}
	}
	return nil
}

func longestOrder(jobs []*job, orderOf func(*job) []int) (longest int) {
	for _, j := range jobs {
		longest = max(longest, len(orderOf(j)))
	}
	return longest
}

// Dismantle deletes the inputs of the tenants' work one at a time, and waits until they are gone.
func (r *runner) Dismantle(ctx context.Context, step *scenario.InTurn) error {
	orderOf := func(j *job) []int {
		if step.Order != nil {
			return step.Places()
		} else if j.Order() != nil {
			return j.Order()
		}
		return j.Probe.OwnInputs()
	}
	return r.changeWork(ctx, step.Namespaces, "no input of its own to withdraw", func(ctx context.Context, t *tenant) (bool, error) {
		jobs := slices.DeleteFunc(ofProbes(t.live, r.probes(step.Probes())), func(j *job) bool { return !j.OwnsObjects() })
		t.deleted = nil
		err := r.dismantle(ctx, t, jobs, orderOf)
		if withdrawal := r.withdraw(ctx, t, jobs); err != nil || withdrawal != nil {
			return true, errors.Join(err, withdrawal)
		}
		return len(jobs) > 0, r.awaitWithdrawnInputs(ctx, t)
	})
}

// dismantle deletes all but the last input of each piece of work.
func (r *runner) dismantle(ctx context.Context, t *tenant, jobs []*job, orderOf func(*job) []int) error {
	gone := map[*job][]int{}
	for turn := range longestOrder(jobs, orderOf) - 1 {
		var due []deletedInput
		for _, j := range jobs {
			order := orderOf(j)
			if turn >= len(order)-1 {
				continue
			}
			r.touchAllFor(j.Shape)
			isDeleted, err := j.WithdrawInput(ctx, order[turn])
			if err != nil {
				return err
			}
			if left := order[turn+1:]; isDeleted && mustGo(j, order[turn], left, gone[j]) {
				due, gone[j] = append(due, deletedInput{j, order[turn], left}), append(gone[j], order[turn])
			}
		}
		if err := errors.Join(r.awaitReaction(ctx), r.awaitInputs(ctx, t, due)); err != nil {
			return err
		}
	}
	return nil
}

// mustGo reports whether a deleted input cannot be kept for the sake of another. A subject may hold what is in use, and
// inputs may belong together in ways that do not show. So that is certain only of one which refers to an input that is
// left, and to which none refers that may still be there.
func mustGo(j *job, input int, left, gone []int) bool {
	return slices.ContainsFunc(left, func(other int) bool { return j.Probe.SurelyUses(input, other) }) &&
		!slices.ContainsFunc(j.Probe.OwnInputs(), func(other int) bool { return !slices.Contains(gone, other) && j.Probe.Uses(other, input) })
}

// deletedInput is one that has to go, while those beside it stay.
type deletedInput struct {
	*job
	input  int
	beside []int
}

// awaitWithdrawnInputs waits for all inputs of the work that has been withdrawn from a member.
func (r *runner) awaitWithdrawnInputs(ctx context.Context, t *tenant) error {
	if r.isHindered(t.namespace) {
		return nil
	}
	var due []deletedInput
	for _, j := range t.deleted {
		for _, input := range j.Probe.OwnInputs() {
			due = append(due, deletedInput{job: j, input: input})
		}
	}
	t.deleted = nil
	return r.awaitInputs(ctx, t, due)
}

// awaitInputs records each input that does not go, and then ends the steps. They have had the same time, so it waits in
// full only until one is stuck.
func (r *runner) awaitInputs(ctx context.Context, t *tenant, due []deletedInput) (stop error) {
	if len(due) == 0 || r.isHindered(t.namespace) {
		return nil
	}
	start, limit := time.Now(), tenancy.UntilDeadline
	for _, d := range due {
		ref, isOwn := d.RefOf(d.input)
		if !isOwn {
			continue
		}
		err := r.Namespaces.AwaitDeleted(ctx, t.namespace, ref, limit)
		stuck, isStuck := errors.AsType[*tenancy.StuckError](err)
		if isStuck {
			r.record(history.Outcome{
				Of: history.InputDeletion, Namespace: t.namespace, Probe: d.Probe.Name, Resource: stuck.Resource, HeldBy: stuck.By,
				Beside: d.KindsOf(d.beside...), AtEnd: r.settling, Want: "it gone", Saw: stuck.Holder, Waited: time.Since(start),
			})
			stop, limit = errStopEarly, tenancy.HoldLimit(time.Nanosecond)
		} else if err != nil {
			return err
		}
	}
	if stop == nil {
		r.record(history.Outcome{Of: history.InputDeletion, Met: true, Namespace: t.namespace, Waited: time.Since(start)})
	}
	return stop
}
