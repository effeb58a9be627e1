package probe

import (
	"context"
	"reflect"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/objects"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/spec/vars"
)

// Edit is one of a probe's changes, or its undoing, ready to be written to the input of some work.
type Edit struct {
	history.Edit
	work  *Work
	input objects.Placed
	patch map[string]any
	// stage is the probe after the edit, and changes are those that the input then has.
	stage   *subject.Probe
	changes []*subject.Change
}

// Changes returns those that the input has had, and not had undone.
func (in *Input) Changes() []*subject.Change { return in.changes }

// IsEdited reports whether the work is what an edit left, or was created as one would leave it.
func (in *Input) IsEdited() bool { return in.afterEdit != "" }

// place expands an input, and applies those of the changes that are meant for it.
func (w *Work) place(template scenario.Object, lookup Lookup, changes []*subject.Change) (objects.Placed, error) {
	placed, err := w.prober.Place(template, w.Namespace, lookup)
	for _, c := range changes {
		if err == nil && reflect.DeepEqual(w.Probe.Apply[w.Probe.InputFor(c.Patch)], template) {
			var patch map[string]any
			patch, err = vars.ExpandObject(c.Patch, lookup)
			placed = placed.Merged(patch)
		}
	}
	return placed, err
}

// PrepareChange returns the edit that makes the change.
func (w *Work) PrepareChange(c *subject.Change) (*Edit, error) {
	e, err := w.prepare(c, append(slices.Clone(w.changes), c))
	if err == nil {
		e.Promised = c.IsPromised()
		e.patch, err = vars.ExpandObject(c.Patch, w.lookup)
	}
	return e, err
}

// PrepareUndo returns the edit that takes the latest change back. The work must have had one.
func (w *Work) PrepareUndo() (*Edit, error) {
	last := len(w.changes) - 1
	e, err := w.prepare(&subject.Change{Name: w.changes[last].Name, Patch: w.changes[last].Patch}, w.changes[:last])
	if err != nil {
		return nil, err
	}
	before, err := w.place(w.Probe.Apply[w.Probe.InputFor(w.changes[last].Patch)], w.lookup, e.changes)
	e.Undo, e.patch = true, e.input.PatchTo(before)
	return e, err
}

func (w *Work) prepare(c *subject.Change, after []*subject.Change) (*Edit, error) {
	if err := w.refresh(); err != nil {
		return nil, err
	}
	input, err := w.place(w.Probe.Apply[w.Probe.InputFor(c.Patch)], w.lookup, w.changes)
	return &Edit{
		Edit: history.Edit{Namespace: w.Namespace, Probe: w.Probe.Name, Name: c.Name}, work: w, input: input, stage: w.Probe.After(c), changes: after,
	}, err
}

// Try makes a dry run of the edit.
func (e *Edit) Try(ctx context.Context) error {
	return e.work.prober.Objects.Edit(ctx, e.input, e.patch, true)
}

// Make writes the edit. That ends the work, and it returns the work that takes its place: the same inputs, with what the
// change expects.
func (e *Edit) Make(ctx context.Context) (*Work, error) {
	old, p := e.work, e.work.prober
	input := &Input{
		Shape: p.ShapeOf(e.stage), name: old.name, isNamesake: old.isNamesake, own: old.own, fixed: old.fixed, refs: old.refs,
		changes: e.changes, afterEdit: e.Name, firstIDs: old.firstIDs,
	}
	if input.value.Store(old.value.Load()); input.firstIDs == nil {
		input.firstIDs = old.ids
	}
	parts, err := p.partsIn(e.stage, input, old.Namespace)
	if err != nil {
		return nil, err
	}
	p.Record(history.Event{Edit: &e.Edit})
	old.MarkOverwritten()
	p.passSlots(old.Input, input)
	p.recordGiven(parts[0])
	if err = p.Objects.Edit(ctx, e.input, e.patch, false); err != nil {
		parts[0].MarkOverwritten()
	} else {
		parts[0].recordAdmitted()
	}
	return parts[0], err
}

// MarkSettled records that the subject has finished with the edit.
func (w *Work) MarkSettled() { w.prober.record(w.Input, history.EditSettled) }
