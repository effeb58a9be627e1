package probe

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/kubechurn/kubechurn/internal/harness/session/objects"
	"github.com/kubechurn/kubechurn/internal/harness/spec/vars"
)

// Look looks for the result once.
func (w *Work) Look(ctx context.Context) (sight Sight, err error) {
	if err := w.refresh(); err != nil {
		return Sight{}, err
	}
	switch sight, err = w.target.Look(ctx); {
	case err != nil:
	case sight.Object != nil:
		sight, err = w.examineObject(ctx, sight)
	case sight.listing != nil && !sight.Done:
		sight, err = w.examineList(ctx, sight)
	}
	if sight.Done {
		w.lastDone = sight
	}
	return sight, err
}

// examineObject decides whether an object that matches is the result.
func (w *Work) examineObject(ctx context.Context, sight Sight) (Sight, error) {
	w.rememberResult(sight)
	changed := w.Part.Expect.Changed
	// The work of some controllers is to delete something.
	isExpected := w.target.(objectTarget).want.AsksAboutDeletion() || changed == "metadata.deletionTimestamp"
	if sight.Object.GetDeletionTimestamp() != nil && !isExpected {
		holder := cmp.Or(strings.Join(sight.Object.GetFinalizers(), ", "), "its grace period")
		return Sight{Terminating: true, Object: sight.Object, Saw: "it deleted, and held by " + holder}, nil
	}
	// A subject whose cache is behind may re-create the result for the earlier input of this name. That does not count,
	// since the garbage collector will delete it.
	if w.isNamesake {
		if isGarbage, err := w.prober.Objects.IsGarbage(ctx, sight.Object); isGarbage || err != nil {
			return Sight{Saw: "one whose owner is gone"}, err
		}
	}
	if changed != "" {
		value := valueAt(sight.Object.Object, changed)
		if !w.sawOriginal {
			w.original, w.sawOriginal = value, true
		}
		if reflect.DeepEqual(value, w.original) {
			return Sight{Saw: "no change", Field: changed, Object: sight.Object}, nil
		}
	}
	return sight, nil
}

// examineList decides what has become of a list whose expression is false. It is gone if nothing is left of it, and
// Terminating if one of the objects of which the expression was true has been deleted.
func (w *Work) examineList(ctx context.Context, sight Sight) (Sight, error) {
	left, err := w.target.(objectTarget).inAnyState().Look(ctx)
	if sight.Gone = left.Gone; !sight.Gone && w.lastDone.listing != nil {
		sight.Terminating = slices.ContainsFunc(w.lastDone.listing.Matching, func(uid types.UID) bool { return !sight.listing.Live[uid] })
	}
	return sight, err
}

// IsOwnDoing reports whether a result that is there can only be the subject's work. One expectation among several may
// hold by itself, unless it is of an object that the subject makes under the work's name. Then all of them must hold.
func (w *Work) IsOwnDoing(ctx context.Context) (bool, error) {
	if len(w.parts) == 1 || w.isMadeForThisWork() {
		return true, nil
	}
	return w.IsDone(ctx)
}

// HasVanished reports whether a sight shows a result that must go to be gone. What was made under the work's name must
// no longer exist, whatever state it is in. Anything else need only be no longer as expected.
func (w *Work) HasVanished(ctx context.Context, sight Sight) (bool, error) {
	target, _ := w.target.(objectTarget)
	switch {
	case target.isList() && !w.isNamedForThisWork():
		return !sight.Done, nil
	case !sight.Gone || !w.isMadeForThisWork() || !target.readsStatus() && target.want.That == nil:
		return sight.Gone, nil
	}
	left, err := target.inAnyState().Look(ctx)
	return left.Gone, err
}

// MatchesExceptStatus reports whether the object that was last seen done is still there, and would match with the status
// that it had then.
func (w *Work) MatchesExceptStatus(ctx context.Context) (bool, error) {
	target, isObject := w.target.(objectTarget)
	before := w.lastDone.Object
	if !isObject || before == nil || !target.readsStatus() {
		return false, nil
	}
	now, err := w.prober.Objects.Get(ctx, w.ResultRef(w.lastDone))
	if now == nil || now.GetUID() != before.GetUID() || now.GetDeletionTimestamp() != nil {
		return false, err
	}
	// The generation goes with the status, which an expression may compare it with.
	now.Object["status"] = before.Object["status"]
	now.SetGeneration(before.GetGeneration())
	return target.want.Matches(now), nil
}

func (w *Work) isMadeForThisWork() bool {
	target, isObject := w.target.(objectTarget)
	return isObject && !target.isList() && w.isNamedForThisWork() && !w.Probe.IsInput(w.Part.Expect.Object)
}

func (w *Work) isNamedForThisWork() bool {
	return vars.Mentions(w.Part.Expect.Object["metadata"], vars.Name)
}

// IsDone reports whether all of the probe's expectations hold.
func (w *Work) IsDone(ctx context.Context) (bool, error) {
	for _, part := range w.parts {
		if sight, err := part.Look(ctx); !sight.Done {
			return false, err
		}
	}
	return true, nil
}

// valueAt follows a dotted path. A key may hold dots itself, as those of annotations do.
func valueAt(value any, path string) any {
	fields, isMap := value.(map[string]any)
	if !isMap {
		return nil
	}
	for at, c := range path {
		if c != '.' {
			continue
		}
		if found := valueAt(fields[path[:at]], path[at+1:]); found != nil {
			return found
		}
	}
	return fields[path]
}

// rememberResult notes a result for IsRetained.
func (w *Work) rememberResult(sight Sight) {
	p := w.prober
	p.mu.Lock()
	defer p.mu.Unlock()
	if !w.Probe.GoneAfterDelete {
		if p.retained == nil {
			p.retained = map[objects.Ref]bool{}
		}
		p.retained[anywhere(w.ResultRef(sight))] = true
	}
}

// ResultRef locates the object of a sight.
func (w *Work) ResultRef(sight Sight) objects.Ref {
	return objects.Ref{Resource: w.target.(objectTarget).want.Resource, Namespace: sight.Object.GetNamespace(), Name: sight.Object.GetName()}
}
