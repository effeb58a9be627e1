package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/session/probe"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// Namesake gives each tenant work under one name, which other tenants or earlier work have too.
func (r *runner) Namesake(ctx context.Context, namespaces []string) error {
	r.naming.Lock()
	defer r.naming.Unlock()
	for _, namespace := range namespaces {
		if err := r.giveNamesakes(ctx, namespace); err != nil {
			return err
		}
	}
	return nil
}

func (r *runner) giveNamesakes(ctx context.Context, namespace string) error {
	t := r.lockTenant(namespace)
	defer t.Unlock()
	defer r.lockContestedInputs(r.probes(nil))()
	for _, p := range r.probes(nil) {
		if slices.ContainsFunc(r.namesakes[p], func(w *probe.Work) bool {
			return !w.IsObsolete() && (w.Shared || w.Namespace == namespace && w.OwnsObjects())
		}) {
			// The tenant has that work already.
			continue
		}
		name, inherits, err := r.commonName(ctx, t, p)
		if err != nil {
			return err
		}
		j, err := r.giveAs(ctx, namespace, p, name)
		if err != nil {
			return err
		}
		if inherits {
			r.markInherited(j)
		}
		if t.hold(j); name != "" || len(r.namesakes[p]) == 0 {
			r.namesakes[p] = append(r.namesakes[p], j.Work)
		}
	}
	return nil
}

func (r *runner) markInherited(j *job) {
	j.inherits = true
	for _, id := range j.IDs() {
		r.Recorder.Record(history.Event{Work: &history.Work{ID: id, Change: history.ResultInherited}})
	}
}

// isInTheWay reports whether what is left of earlier work keeps its name from being used again. A subject that does not
// promise to remove a result may rightly refuse to take it over.
func isInTheWay(earlier *probe.Work, inputs, result bool) bool {
	return inputs || result && (!earlier.Probe.GoneAfterDelete || !earlier.Apart)
}

// commonName returns the name of the probe's first namesake, or "" if there is none or its objects are in the way.
// inherits means that an earlier result is still there, which the subject must replace or keep for the new work.
func (r *runner) commonName(ctx context.Context, t *tenant, p *subject.Probe) (name string, inherits bool, err error) {
	for _, earlier := range r.namesakes[p] {
		if name = earlier.Name(); earlier.Apart && earlier.Namespace != t.namespace {
			continue
		}
		inputs, result, err := r.awaitRemoval(ctx, earlier)
		if err != nil {
			return "", false, err
		}
		if isInTheWay(earlier, inputs, result) {
			if earlier.Namespace == t.namespace && earlier.OwnsObjects() && (earlier.Apart || !r.profile.KeepsApart) {
				r.noteNameUnusable(earlier, inputs)
			}
			return "", false, nil
		}
		inherits = inherits || result
	}
	r.namesakes[p] = slices.DeleteFunc(r.namesakes[p], func(w *probe.Work) bool { return !w.Apart || w.Namespace == t.namespace })
	return name, inherits, nil
}

// awaitRemoval reports what is left of earlier work. It waits in full only for what is bound to go: what a subject that
// can see the deletion owes, and what the garbage collector will take.
func (r *runner) awaitRemoval(ctx context.Context, earlier *probe.Work) (inputs, result bool, err error) {
	// The work itself is its tenant's to look at.
	view, err := earlier.SeenFrom(earlier.Namespace)
	if err != nil {
		return false, false, err
	}
	isBoundToGo := false
	briefly, inFull := poll.After(r.Timeouts.Quiet), poll.After(r.Timeouts.Released)
	_, err = poll.Until(ctx, func() bool { return inFull() || briefly() && !isBoundToGo }, func() (_ bool, err error) {
		var part *probe.Work
		inputs, part, err = view.Remains(ctx)
		if result = part != nil; err != nil || !result || !earlier.IsWithdrawn() {
			return !result, err
		}
		if isBoundToGo = (inputs || earlier.Probe.GoneAfterDelete) && !r.cannotSee(earlier.Namespace); isBoundToGo || inputs {
			return false, nil
		}
		sight, err := part.Look(ctx)
		// An object that a look no longer finds has just gone, or is hidden from it as garbage.
		if isBoundToGo = part.Part.Expect.Object != nil; sight.Object != nil && err == nil {
			isBoundToGo, err = r.Prober.Objects.IsGarbage(ctx, sight.Object)
		}
		return false, err
	})
	return inputs, result, err
}

// noteNameUnusable keeps the scenario from passing, since a probe could not use its name again. The steps go on, and may
// still find a bug with the other probes.
func (r *runner) noteNameUnusable(earlier *probe.Work, inputsRemain bool) {
	why := "its earlier result was still there, and the probe has no goneAfter: [delete]"
	if inputsRemain {
		why = "its earlier input was still there, as a finalizer keeps it until the subject has acted"
	} else if earlier.Probe.GoneAfterDelete {
		why = "its earlier result was still there, and is not the tenant's alone"
	}
	r.untested = cmp.Or(r.untested, notApplicable(fmt.Sprintf("probe %s could not use one name twice in %s: %s", earlier.Probe.Name, earlier.Namespace, why)))
}
