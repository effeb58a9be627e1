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
		name, inherited, err := r.commonName(ctx, t, p)
		if err != nil {
			return err
		}
		j, err := r.giveWith(ctx, namespace, p, probe.Giving{Name: name})
		if err != nil {
			return err
		}
		r.markInherited(j, inherited)
		if t.hold(j); name != "" || len(r.namesakes[p]) == 0 {
			r.namesakes[p] = append(r.namesakes[p], j.Work)
		}
	}
	return nil
}

// markInherited records that the results of these parts of earlier work were still there when j was given.
func (r *runner) markInherited(j *job, earlier []*probe.Work) {
	for _, part := range earlier {
		j.inherits = true
		r.Recorder.Record(history.Event{Work: &history.Work{ID: j.IDs()[part.Index()], Change: history.ResultInherited}})
	}
}

// isInTheWay reports whether what is left of earlier work keeps its name from being used again. A subject that does not
// promise to remove a result may rightly refuse to take it over.
func isInTheWay(earlier *probe.Work, inputs bool, results []*probe.Work) bool {
	return inputs || len(results) > 0 && (!earlier.Probe.GoneAfterDelete || !earlier.Apart)
}

// commonName returns the name of the probe's first namesake, or "" if there is none or its objects are in the way.
// inherited are the earlier results that are still there, which the subject must replace or keep for the new work.
func (r *runner) commonName(ctx context.Context, t *tenant, p *subject.Probe) (name string, inherited []*probe.Work, err error) {
	for _, earlier := range r.namesakes[p] {
		if name = earlier.Name(); earlier.Apart && earlier.Namespace != t.namespace {
			continue
		}
		inputs, results, err := r.awaitRemoval(ctx, earlier)
		if err != nil {
			return "", nil, err
		}
		if isInTheWay(earlier, inputs, results) {
			if earlier.Namespace == t.namespace && earlier.OwnsObjects() && (earlier.Apart || !r.profile.KeepsApart) {
				r.noteNameUnusable(earlier, inputs)
			}
			return "", nil, nil
		}
		inherited = append(inherited, results...)
	}
	r.namesakes[p] = slices.DeleteFunc(r.namesakes[p], func(w *probe.Work) bool { return !w.Apart || w.Namespace == t.namespace })
	return name, inherited, nil
}

// awaitRemoval reports what is left of earlier work. It waits in full only for what is bound to go: what a subject that
// can see the deletion owes, and what the garbage collector will take.
func (r *runner) awaitRemoval(ctx context.Context, earlier *probe.Work) (inputs bool, results []*probe.Work, err error) {
	// The work itself is its tenant's to look at.
	view, err := earlier.SeenFrom(earlier.Namespace)
	if err != nil {
		return false, nil, err
	}
	isBoundToGo := false
	briefly, inFull := poll.After(r.Timeouts.Quiet), poll.After(r.Timeouts.Released)
	_, err = poll.Until(ctx, func() bool { return inFull() || briefly() && !isBoundToGo }, func() (_ bool, err error) {
		if inputs, results, err = view.Remains(ctx); err != nil || len(results) == 0 || !earlier.IsWithdrawn() {
			return len(results) == 0, err
		}
		if isBoundToGo = (inputs || earlier.Probe.GoneAfterDelete) && !r.cannotSee(earlier.Namespace); isBoundToGo || inputs {
			return false, nil
		}
		sight, err := results[0].Look(ctx)
		// An object that a look no longer finds has just gone, or is hidden from it as garbage.
		if isBoundToGo = results[0].Part.Expect.Object != nil; sight.Object != nil && err == nil {
			isBoundToGo, err = r.Prober.Objects.IsGarbage(ctx, sight.Object)
		}
		return false, err
	})
	return inputs, results, err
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
