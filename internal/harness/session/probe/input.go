package probe

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/objects"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/spec/vars"
)

// Input is what one use of a probe has written. If several tenants are owed a result for it, their Work values share
// one Input.
type Input struct {
	// ids has an entry for each expectation, once the work has been recorded.
	ids []history.WorkID
	history.Shape
	name string
	// changes are those of the probe's that the input has had, and not had undone. afterEdit names the latest edit.
	changes   []*subject.Change
	afterEdit string
	// firstIDs are those of the work as it was given, if an edit has replaced that. Its results must go with the input.
	firstIDs []history.WorkID
	// isNamesake means that other work has used the same $(NAME).
	isNamesake bool
	// value is its $(VALUE), and edition counts its updates.
	value   atomic.Pointer[string]
	edition atomic.Int64
	// own are the objects that only this input has. fixed are those with a fixed name, which other uses of the probe
	// write too.
	own, fixed []objects.Ref
	// refs has the own objects by their place in the probe.
	refs map[int]objects.Ref
	// order is set if the inputs come one at a time, and putOff holds those that were refused in their turn.
	order, putOff                 []int
	nameWasTaken                  bool
	withdrawn, replaced, admitted atomic.Bool
}

// IDs returns those under which the history has the work: one for each expectation.
func (in *Input) IDs() []history.WorkID { return in.ids }

// Name is its $(NAME).
func (in *Input) Name() string { return in.name }

// Edition returns the number of updates. An update counts from just before it is written.
func (in *Input) Edition() int64 { return in.edition.Load() }

// IsWithdrawn reports whether the harness has deleted the input, or its namespace.
func (in *Input) IsWithdrawn() bool { return in.withdrawn.Load() }

// IsObsolete reports whether the input was withdrawn, or overwritten by later work. No result is owed for it any more.
func (in *Input) IsObsolete() bool { return in.IsWithdrawn() || in.replaced.Load() }

// slot is an object with a fixed name that every use of one probe writes.
type slot struct {
	probe string
	objects.Ref
}

// slotContent is what a slot holds now, and the inputs that wrote exactly that.
type slotContent struct {
	content map[string]any
	inputs  []*Input
}

func (w *Work) apply(ctx context.Context, templates []scenario.Object, lookup Lookup, onFixed func(objects.Placed)) error {
	for _, template := range templates {
		placed, err := w.place(template, lookup, w.changes)
		if err != nil {
			return err
		}
		isOwn := placed.Name == "" || strings.Contains(placed.Name, w.name)
		isNew := isOwn && !slices.Contains(w.own, placed.Ref)
		write := w.prober.Objects.Apply
		if isNew {
			write = w.prober.Objects.Create
		}
		if !isOwn {
			onFixed(placed)
		}
		ref, err := write(ctx, placed)
		if err != nil {
			return err
		}
		if isNew {
			w.own = append(w.own, ref)
			for i, input := range w.Probe.Apply {
				if _, isKnown := w.refs[i]; !isKnown && reflect.DeepEqual(input, template) {
					w.refs[i] = ref
					break
				}
			}
		}
	}
	return nil
}

// claimSlot notes that this work writes an object with a fixed name. Earlier work that wrote different content there is
// marked as overwritten.
func (w *Work) claimSlot(placed objects.Placed) {
	p, key := w.prober, slot{w.Probe.Name, placed.Ref}
	if !slices.Contains(w.fixed, placed.Ref) {
		w.fixed = append(w.fixed, placed.Ref)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.slots == nil {
		p.slots = map[slot]slotContent{}
	}
	held := p.slots[key]
	if !reflect.DeepEqual(held.content, placed.Content) {
		for _, earlier := range held.inputs {
			if earlier != w.Input {
				p.overwrite(earlier)
			}
		}
		held = slotContent{content: placed.Content}
	}
	held.inputs = append(held.inputs, w.Input)
	p.slots[key] = held
}

// passSlots has an edited input take the place of the one that it was, wherever that still holds a slot.
func (p *Prober) passSlots(from, to *Input) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, held := range p.slots {
		if i := slices.Index(held.inputs, from); i >= 0 {
			held.inputs[i] = to
		}
	}
}

func (p *Prober) overwrite(in *Input) {
	if !in.replaced.Swap(true) {
		p.record(in, history.InputOverwritten)
	}
}

// MarkOverwritten records that the input no longer has the content that the harness wrote. No result is owed for it any
// more.
func (w *Work) MarkOverwritten() { w.prober.overwrite(w.Input) }

// MarkPurged records that the input was deleted along with its namespace.
func (w *Work) MarkPurged() {
	w.withdrawn.Store(true)
	for _, id := range slices.Concat(w.firstIDs, w.ids) {
		w.prober.recordWork(history.Work{ID: id, Change: history.InputsPurged})
	}
}

// SeenFrom returns the same work with the result expected in another tenant.
func (w *Work) SeenFrom(namespace string) (*Work, error) {
	parts, err := w.prober.partsIn(w.Probe, w.Input, namespace)
	return parts[w.Index()], err
}

// Withdraw deletes the input objects that only this work has.
func (w *Work) Withdraw(ctx context.Context) error {
	w.markWithdrawn()
	for _, ref := range slices.Backward(w.own) {
		if err := w.prober.Objects.Delete(ctx, ref); err != nil {
			return fmt.Errorf("probe %s: deleting %s: %w", w.Probe.Name, ref.Name, err)
		}
	}
	for _, id := range slices.Concat(w.firstIDs, w.ids) {
		w.prober.recordWork(history.Work{ID: id, Change: history.InputsDeleted, OwnsInputs: w.OwnsObjects()})
	}
	return nil
}

// Own lists the objects that only this input has.
func (in *Input) Own() []objects.Ref { return slices.Clone(in.own) }

// OwnsObjects reports whether Withdraw has anything to delete.
func (in *Input) OwnsObjects() bool { return len(in.own) > 0 }

// InputsExist reports whether all of the input's objects exist, and none is being deleted.
func (w *Work) InputsExist(ctx context.Context) (bool, error) {
	for _, ref := range slices.Concat(w.own, w.fixed) {
		if object, err := w.prober.Objects.Get(ctx, ref); err != nil || object == nil || object.GetDeletionTimestamp() != nil {
			return false, err
		}
	}
	return true, nil
}

// Remains reports whether any of the work's own input objects still exists. It also returns the parts whose results
// may still exist.
func (w *Work) Remains(ctx context.Context) (inputs bool, results []*Work, err error) {
	for _, ref := range w.own {
		if object, err := w.prober.Objects.Get(ctx, ref); err != nil || object != nil {
			return true, w.parts, err
		}
	}
	for _, part := range w.parts {
		if len(w.parts) > 1 && !part.Part.Shows(vars.Name) {
			continue
		}
		if remains, err := part.resultRemains(ctx); err != nil {
			return false, nil, err
		} else if remains {
			results = append(results, part)
		}
	}
	return false, results, nil
}

// Index is the place of the Work's expectation in its probe, from 0.
func (w *Work) Index() int { return slices.Index(w.parts, w) }

func (w *Work) resultRemains(ctx context.Context) (bool, error) {
	target, isObject := w.target.(objectTarget)
	if isObject && target.want.Name != "" {
		object, err := w.prober.Objects.Get(ctx, target.want.Ref)
		return object != nil, err
	}
	sight, err := w.Look(ctx)
	if err != nil || target.holdsForNone() {
		return false, err
	}
	hasVanished, err := w.HasVanished(ctx, sight)
	return !hasVanished, err
}

// InputsEndWithNamespace reports whether deleting the tenant's namespace deletes all of the work's own objects.
func (w *Work) InputsEndWithNamespace() bool {
	return w.OwnsObjects() && !slices.ContainsFunc(w.own, func(ref objects.Ref) bool { return ref.Namespace != w.Namespace })
}
