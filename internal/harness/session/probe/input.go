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
)

// Input is what one use of a probe has written. Every tenant that is owed a result for it sees the same one.
type Input struct {
	ID history.WorkID
	history.Shape
	name string
	// isNamesake means that other work has had its name.
	isNamesake bool
	// value is its $(VALUE), and edition counts its updates.
	value   atomic.Pointer[string]
	edition atomic.Int64
	// own are the objects that belong to it alone, and fixed those that other uses write too.
	own, fixed                  []objects.Ref
	retired, replaced, admitted atomic.Bool
}

// Name is its $(NAME).
func (in *Input) Name() string { return in.name }

// Edition counts its updates, each from before it is written.
func (in *Input) Edition() int64 { return in.edition.Load() }

// IsWithdrawn reports whether the harness has taken the input back.
func (in *Input) IsWithdrawn() bool { return in.retired.Load() }

// IsObsolete is also true once later work has overwritten it. No result is owed for it any more.
func (in *Input) IsObsolete() bool { return in.IsWithdrawn() || in.replaced.Load() }

// slot is an object with a fixed name, as one probe writes it.
type slot struct {
	probe *subject.Probe
	objects.Ref
}

// occupant is the content of a slot, and the inputs that have written just that.
type occupant struct {
	content map[string]any
	inputs  []*Input
}

func (w *Work) apply(ctx context.Context, templates []scenario.Object, lookup Lookup, onFixed func(objects.Placed)) error {
	for _, template := range templates {
		placed, err := w.prober.Place(template, w.Namespace, lookup)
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
		}
	}
	return nil
}

// occupy replaces the earlier work that wrote something else into the same object.
func (w *Work) occupy(placed objects.Placed) {
	p, key := w.prober, slot{w.Probe, placed.Ref}
	if !slices.Contains(w.fixed, placed.Ref) {
		w.fixed = append(w.fixed, placed.Ref)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.slots == nil {
		p.slots = map[slot]occupant{}
	}
	held := p.slots[key]
	if !reflect.DeepEqual(held.content, placed.Content) {
		for _, earlier := range held.inputs {
			if earlier != w.Input {
				p.overwrite(earlier)
			}
		}
		held = occupant{content: placed.Content}
	}
	held.inputs = append(held.inputs, w.Input)
	p.slots[key] = held
}

func (p *Prober) overwrite(in *Input) {
	if !in.replaced.Swap(true) {
		p.record(in, history.InputOverwritten)
	}
}

// MarkOverwritten is for work whose input does not have the content that the harness wrote. No result is owed for it any more.
func (w *Work) MarkOverwritten() { w.prober.overwrite(w.Input) }

// MarkPurged is Retire for work whose objects have gone with their namespace.
func (w *Work) MarkPurged() {
	w.retired.Store(true)
	w.prober.record(w.Input, history.InputsPurged)
}

// SeenFrom returns the work as another tenant would hold its result.
func (w *Work) SeenFrom(namespace string) (*Work, error) {
	return w.prober.view(w.Probe, w.Input, namespace)
}

// Withdraw deletes the objects that belong to this work alone.
func (w *Work) Withdraw(ctx context.Context) error {
	if !w.retired.Swap(true) {
		w.prober.record(w.Input, history.WorkWithdrawn)
	}
	for _, ref := range slices.Backward(w.own) {
		if err := w.prober.Objects.Delete(ctx, ref); err != nil {
			return fmt.Errorf("probe %s: deleting %s: %w", w.Probe.Name, ref.Name, err)
		}
	}
	w.prober.recordWork(history.Work{ID: w.ID, Change: history.InputsDeleted, OwnsInputs: w.OwnsObjects()})
	return nil
}

// Own lists the objects that belong to it alone.
func (in *Input) Own() []objects.Ref { return slices.Clone(in.own) }

// OwnsObjects reports whether retiring it deletes anything.
func (in *Input) OwnsObjects() bool { return len(in.own) > 0 }

// InputsExist reports whether nothing else has deleted one of them.
func (w *Work) InputsExist(ctx context.Context) (bool, error) {
	for _, ref := range slices.Concat(w.own, w.fixed) {
		if object, err := w.prober.Objects.Get(ctx, ref); err != nil || object == nil || object.GetDeletionTimestamp() != nil {
			return false, err
		}
	}
	return true, nil
}

// Remains reports whether any of its own objects exists, and whether its result may.
func (w *Work) Remains(ctx context.Context) (inputs, result bool, err error) {
	for _, ref := range w.own {
		if object, err := w.prober.Objects.Get(ctx, ref); err != nil || object != nil {
			return true, true, err
		}
	}
	if target, isObject := w.target.(objectTarget); isObject && target.want.Name != "" {
		object, err := w.prober.Objects.Get(ctx, target.want.Ref)
		return false, object != nil, err
	}
	sight, err := w.Look(ctx)
	return false, !sight.Gone, err
}

// InputsEndWithNamespace reports whether deleting the tenant's namespace deletes all of the work's own objects.
func (w *Work) InputsEndWithNamespace() bool {
	return w.OwnsObjects() && !slices.ContainsFunc(w.own, func(ref objects.Ref) bool { return ref.Namespace != w.Namespace })
}
