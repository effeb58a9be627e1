package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubechurn/kubechurn/internal/harness/gather"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/objects"
	"github.com/kubechurn/kubechurn/internal/harness/session/stranger"
	"github.com/kubechurn/kubechurn/internal/harness/spec/kinds"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// leaving takes back what a stranger has done in one tenant.
type leaving func(context.Context) error

// Stranger has another controller act on the tenants' results, runs the inner steps, and has it take all of that back.
func (r *runner) Stranger(ctx context.Context, step *scenario.Stranger) error {
	if err := r.awaitIdle(ctx, step.Namespaces); err != nil {
		return err
	}
	arrive := map[scenario.StrangersAct]func(context.Context, *tenant, []stranger.Model) (int, leaving, error){
		scenario.Imitate: r.imitate, scenario.Amend: r.amend, scenario.Precede: r.takeNames(false), scenario.Occupy: r.takeNames(true),
	}[step.Does]
	err := r.changeWork(ctx, step.Namespaces, "", func(ctx context.Context, t *tenant) (bool, error) {
		results, err := r.resultsOf(ctx, t.namespace)
		if err != nil {
			return true, err
		}
		count, leave, err := arrive(ctx, t, results)
		if t.dismissStranger = leave; err == nil && count == 0 {
			return true, notApplicable(fmt.Sprintf("%s has no result that a stranger can %s", t.namespace, step.Does))
		}
		r.Recorder.Record(history.Event{Stranger: &history.Stranger{Namespace: t.namespace, Does: string(step.Does), Objects: count}})
		return true, err
	})
	if err == nil {
		err = r.awaitReaction(ctx)
	}
	if err == nil {
		err = r.runSteps(ctx, step.Steps)
	}
	defer r.changes.Add(1)
	return cmp.Or(err, forEach(ctx, step.Namespaces, func(ctx context.Context, namespace string) error {
		t := r.lockTenant(namespace)
		defer t.Unlock()
		return r.dismissStranger(ctx, t)
	}))
}

func (r *runner) dismissStranger(ctx context.Context, t *tenant) error {
	leave := t.dismissStranger
	if t.dismissStranger = nil; leave == nil {
		return nil
	}
	defer r.touch(t.namespace)
	r.touch(t.namespace)
	r.Recorder.Record(history.Event{Stranger: &history.Stranger{Namespace: t.namespace}})
	return leave(ctx)
}

// resultsOf returns the objects that the subject has made for a member and its work, oldest first.
func (r *runner) resultsOf(ctx context.Context, namespace string) (results []stranger.Model, err error) {
	made, err := gather.MadeBySubject(ctx, r.Session)
	isResult := r.finishedResults([]string{namespace})
	for ref, object := range made {
		if isResult(ref, object) {
			results = append(results, stranger.Model{Ref: ref, Object: object})
		}
	}
	return results, err
}

func (r *runner) imitate(ctx context.Context, t *tenant, results []stranger.Model) (int, leaving, error) {
	var copies []*stranger.Claim
	leave := func(ctx context.Context) error { return r.removeStrangers(ctx, copies...) }
	for _, result := range results {
		c, err := r.guard().Imitate(ctx, t.namespace, result)
		if err != nil {
			return 0, leave, err
		}
		if c != nil {
			copies = append(copies, c)
		}
	}
	return len(copies), leave, nil
}

func (r *runner) removeStrangers(ctx context.Context, claims ...*stranger.Claim) error {
	errs := make([]error, len(claims))
	var removals sync.WaitGroup
	for i, c := range claims {
		removals.Go(func() { errs[i] = r.guard().Remove(ctx, c, r.Timeouts.Released) })
	}
	removals.Wait()
	return errors.Join(errs...)
}

// amend adds the keys last, and only once the results have been looked at, because a subject may answer those by
// replacing the object.
func (r *runner) amend(ctx context.Context, t *tenant, results []stranger.Model) (count int, _ leaving, err error) {
	// The step's context ends with the step, and the stranger has left by then.
	editor := r.guard().NewEditor(context.WithoutCancel(ctx), min(r.Timeouts.Quiet+r.profile.ReactionTime, r.Timeouts.Released/4))
	mark := func(ref objects.Ref, isResult bool) {
		if err == nil {
			var isMarked bool
			if isMarked, err = editor.Mark(ctx, t.namespace, ref, isResult); isMarked {
				count++
			}
		}
	}
	for _, result := range results {
		mark(result.Ref, true)
	}
	for _, j := range t.live {
		for _, ref := range j.Own() {
			mark(ref, false)
		}
	}
	if err = cmp.Or(err, editor.Follow()); err == nil {
		err = r.addKeys(ctx, t, editor, results)
	}
	return count, editor.Leave, err
}

func (r *runner) addKeys(ctx context.Context, t *tenant, editor *stranger.Editor, results []stranger.Model) error {
	// A probe's expression may count the keys.
	results = slices.DeleteFunc(results, func(result stranger.Model) bool {
		return !stranger.HoldsData(result.Object) || r.Subject.HasExpressionAbout(result.Object.GetKind())
	})
	if len(results) == 0 {
		return nil
	}
	if err := errors.Join(r.awaitReaction(ctx), r.lookLast(ctx, t)); err != nil {
		return err
	}
	for _, result := range results {
		r.Recorder.Record(history.Event{Stranger: &history.Stranger{Namespace: t.namespace, Does: string(scenario.Amend), KeyIn: string(result.Object.GetUID())}})
		if err := editor.AddKey(ctx, result.Ref); err != nil {
			return err
		}
	}
	return nil
}

// guard watches the subject's writes from its first use on.
func (r *runner) guard() *stranger.Guard {
	r.guarding.Do(func() {
		r.others = &stranger.Guard{Objects: r.Prober.Objects, Record: r.Recorder.Record}
		r.ObserveWrites(r.others.Observe)
	})
	return r.others
}

// guardIfForeign is for an object that a step has applied. One with a controller reference is another's, unless the
// controller is of the subject's own kinds, or is gone.
func (r *runner) guardIfForeign(ctx context.Context, placed objects.Placed) error {
	if !strings.Contains(fmt.Sprint(placed.Content["metadata"]), "controller:true") {
		return nil
	}
	object, err := r.Prober.Objects.Get(ctx, placed.Ref)
	if object == nil || metav1.GetControllerOf(object) == nil {
		return err
	}
	owner := metav1.GetControllerOf(object)
	for _, own := range kinds.DefinedBy(slices.Concat(r.Subject.CRDs, r.Subject.Manifests)) {
		if own.GroupVersion().String() == owner.APIVersion {
			return nil
		}
	}
	isGarbage, err := r.Prober.Objects.IsGarbage(ctx, object)
	if err == nil && !isGarbage {
		r.guard().Protect(placed.Namespace, placed.Ref, object)
		r.Recorder.Record(history.Event{Stranger: &history.Stranger{Namespace: placed.Namespace, Does: "apply", Objects: 1}})
	}
	return err
}
