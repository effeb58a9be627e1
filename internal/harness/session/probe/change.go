package probe

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/vars"
)

// Update changes the work's input: it writes a new $(VALUE), and applies the probe's poke once. The subject then owes a
// new result.
func (w *Work) Update(ctx context.Context) error {
	w.prober.record(w.Input, history.InputUpdated)
	w.edition.Add(1)
	if len(w.Probe.Poke) > 0 {
		w.noMorePokes = true
		if err := w.noteOriginals(ctx); err != nil {
			return err
		}
	}
	if w.Probe.Shows(vars.Value) {
		w.value.Store(new(w.prober.fresh("value")))
	}
	changed := slices.DeleteFunc(slices.Clone(w.Probe.Apply), func(o scenario.Object) bool { return !vars.Mentions(o, vars.Value) })
	if len(w.unadmitted) > 0 {
		changed = w.Probe.Apply
	}
	if err := w.refresh(); err != nil {
		return err
	}
	if err := w.submit(ctx, changed); err != nil {
		return fmt.Errorf("probe %s: %w", w.Probe.Name, err)
	}
	if w.refusal != nil {
		w.noMorePokes = false
		return nil
	}
	return w.poke(ctx)
}

// AnnounceDamage records that the result is about to be deleted or edited. It is called for every piece of work that
// shares that result.
func (w *Work) AnnounceDamage(harm scenario.Harm, sight Sight) {
	change := history.ResultDeleted
	if harm == scenario.Edit {
		change = history.ResultEdited
	}
	w.prober.recordWork(history.Work{ID: w.ID, Change: change, Namespace: w.Namespace, UID: string(sight.Object.GetUID())})
}

// Damage deletes or edits the result that a Look has found.
func (w *Work) Damage(ctx context.Context, harm scenario.Harm, sight Sight) (err error) {
	p, ref := w.prober, w.ResultRef(sight)
	if harm == scenario.Edit {
		err = p.Objects.Replace(ctx, ref, w.target.(objectTarget).want.Content, *w.targetValue, p.fresh("value"))
	} else {
		err = p.Objects.Delete(ctx, ref)
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("probe %s: damaging %s: %w", w.Probe.Name, ref.Name, err)
	}
	return nil
}

// sharesResult reports whether the result is an object that other work may rightly change too.
func (w *Work) sharesResult() bool {
	target, isObject := w.target.(objectTarget)
	switch {
	case !isObject:
		return false
	case len(w.Probe.Poke) > 0:
		return true
	case len(w.Probe.Apply) == 0:
		return false
	}
	isItsOwn := w.Part.Shows(vars.Name) && target.want.Name == "" || strings.Contains(target.want.Name, w.name)
	return !isItsOwn
}
