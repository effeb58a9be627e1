package probe

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/objects"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// Inputs are named here by their place in the probe's list, from 0.

// Order returns that in which the inputs are given, if they come one at a time.
func (in *Input) Order() []int { return in.order }

// RefOf locates one of the work's own inputs. isOwn is false for another, and for one that has not been created.
func (in *Input) RefOf(input int) (_ objects.Ref, isOwn bool) {
	ref, isOwn := in.refs[input]
	return ref, isOwn
}

// KindsOf names those inputs for a person.
func (w *Work) KindsOf(inputs ...int) (kinds []string) {
	for _, i := range inputs {
		kinds = append(kinds, fmt.Sprint(w.Probe.Apply[i]["kind"]))
	}
	return kinds
}

// describeOrder returns "" unless there are several inputs to come one at a time.
func (w *Work) describeOrder() string {
	if len(w.order) < 2 {
		return ""
	}
	return strings.Join(w.KindsOf(w.order...), ", ")
}

// beginInTurn gives the inputs that the order leaves out.
func (w *Work) beginInTurn(ctx context.Context) error {
	for i := range w.Probe.Apply {
		if slices.Contains(w.order, i) {
			continue
		}
		if err := w.GiveInput(ctx, i); err != nil {
			return err
		}
	}
	return nil
}

// GiveInput gives one input of work that has an order. If the API server refuses it, as it may while another is missing,
// it is left for FinishInTurn.
func (w *Work) GiveInput(ctx context.Context, input int) error {
	err := w.apply(ctx, w.Probe.Apply[input:input+1], w.lookup, w.claimSlot)
	if objects.IsRefusal(err) {
		w.putOff = append(w.putOff, input)
		return nil
	}
	return err
}

// FinishInTurn gives the inputs that were refused, in the probe's own order.
func (w *Work) FinishInTurn(ctx context.Context) error {
	var left []scenario.Object
	for _, input := range slices.Sorted(slices.Values(w.putOff)) {
		left = append(left, w.Probe.Apply[input])
	}
	if err := w.submit(ctx, left); err != nil {
		return fmt.Errorf("probe %s: %w", w.Probe.Name, err)
	}
	return w.noteOriginals(ctx)
}

// WithdrawInput deletes one input, and reports whether the API server allowed that. Withdraw must follow.
func (w *Work) WithdrawInput(ctx context.Context, input int) (isDeleted bool, err error) {
	ref, isOwn := w.RefOf(input)
	if w.markWithdrawn(); !isOwn {
		return false, nil
	}
	if err = w.prober.Objects.Delete(ctx, ref); objects.IsRefusal(err) {
		return false, nil
	}
	return err == nil, err
}

func (w *Work) markWithdrawn() {
	if !w.withdrawn.Swap(true) {
		w.prober.record(w.Input, history.WorkWithdrawn)
	}
}
