package probe

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/objects"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/vars"
	"github.com/kubechurn/kubechurn/internal/harness/status"
)

// Reporter is an input whose status speaks for the work.
type Reporter struct {
	objects.Ref
	Kind string
	status.Status
}

// Reporters reads the work's own custom resources, other than those whose status the probe gives. With onlyMain, it
// leaves out those that another input refers to, whose status is about themselves.
func (w *Work) Reporters(ctx context.Context, onlyMain bool) (found []Reporter, err error) {
	var main []int
	if onlyMain {
		main = w.Probe.MainInputs()
	}
	for i, template := range w.Probe.Apply {
		ref, isOwn := w.RefOf(i)
		if !isOwn || template["status"] != nil || scheme.Scheme.IsGroupRegistered(ref.Resource.Group) || onlyMain && !slices.Contains(main, i) {
			continue
		}
		object, err := w.prober.Objects.Get(ctx, ref)
		if err != nil {
			return nil, err
		}
		if object != nil {
			found = append(found, Reporter{ref, object.GetKind(), status.Of(object)})
		}
	}
	return found, nil
}

// Report returns the worst that the status of some input says of the work.
func (w *Work) Report(ctx context.Context) (history.Report, error) {
	reporters, err := w.Reporters(ctx, false)
	switch {
	case slices.ContainsFunc(reporters, Reporter.HasEnded):
		return history.ReportsEnd, err
	case slices.ContainsFunc(reporters, Reporter.HasFailed):
		return history.ReportsFailure, err
	case slices.ContainsFunc(reporters, Reporter.IsTroubled):
		return history.ReportsNotDone, err
	}
	return "", err
}

// ShowsInGeneration reports whether what the work now asks for came with a new generation of a main input. If it came
// with a label or with another input, a status for the present generation may be older than it.
func (w *Work) ShowsInGeneration() bool {
	main := w.Probe.MainInputs()
	if w.Edition() > 0 {
		return slices.ContainsFunc(main, func(i int) bool { return vars.Mentions(specOf(w.Probe.Apply[i]), vars.Value) })
	}
	if !w.IsEdited() {
		return true
	}
	if len(w.changes) == 0 {
		return false
	}
	latest := w.changes[len(w.changes)-1]
	return latest.Name == w.afterEdit && latest.IsPromised() && len(specOf(latest.Patch)) > 0 && slices.Contains(main, w.Probe.InputFor(latest.Patch))
}

// specOf returns the fields of which a change makes a new generation.
func specOf(object scenario.Object) scenario.Object {
	fields := maps.Clone(object)
	for _, key := range []string{"apiVersion", "kind", "metadata", "status"} {
		delete(fields, key)
	}
	return fields
}

// LookForContents is Look for what only a write of the subject's can bring about. It passes over the result's status, and
// finds the work done if the result is no object or is one of the inputs.
func (w *Work) LookForContents(ctx context.Context) (Sight, error) {
	err := w.refresh()
	target, isObject := w.target.(objectTarget)
	switch {
	case err != nil, !isObject, w.Probe.IsInput(w.Part.Expect.Object), w.Part.ShowsAsChange():
		return Sight{Done: true}, err
	case target.readsStatus():
		return target.inAnyState().Look(ctx)
	}
	return target.Look(ctx)
}

// HasFinalizers reports whether one of the work's own inputs has a finalizer.
func (w *Work) HasFinalizers(ctx context.Context) (bool, error) {
	for _, ref := range w.own {
		if object, err := w.prober.Objects.Get(ctx, ref); err != nil || hasFinalizers(object) {
			return err == nil, err
		}
	}
	return false, nil
}

func hasFinalizers(object *unstructured.Unstructured) bool {
	return object != nil && len(object.GetFinalizers()) > 0
}
