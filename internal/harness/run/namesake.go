package run

import (
	"context"
	"fmt"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/session/probe"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/spec/vars"
)

// Namesake is a step.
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
	defer r.takeTurn(r.probes(nil))()
	for _, p := range r.probes(nil) {
		if slices.ContainsFunc(r.namesakes[p], func(w *probe.Work) bool { return w.Shared && !w.HasLapsed() }) {
			// Every member has that one already.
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
		j.inherits = inherits
		if t.hold(j); name != "" || len(r.namesakes[p]) == 0 {
			r.forgetGiven(j)
			r.namesakes[p] = append(r.namesakes[p], j.Work)
		} else if j.Apart {
			r.Recorder.Record(history.Event{Note: fmt.Sprintf("probe %s got a fresh name in %s, since an earlier namesake's objects were still there", p.Name, namespace)})
		}
	}
	return nil
}

// commonName returns that of the probe's first namesake, or "" if there is none or its objects are in the way.
// A result that is due to go is not, if its value tells it from the next.
func (r *runner) commonName(ctx context.Context, t *tenant, p *subject.Probe) (name string, inherits bool, err error) {
	for _, earlier := range r.namesakes[p] {
		if name = earlier.Name(); earlier.Apart && earlier.Namespace != t.namespace {
			continue
		}
		patience := r.Timeouts.Quiet
		if earlier.IsRetired() && p.GoneAfterDelete && !r.isBlind(t.namespace) {
			patience = r.Timeouts.Released
		}
		// The work itself is its tenant's to look at.
		view, err := earlier.SeenFrom(earlier.Namespace)
		if err != nil {
			return "", false, err
		}
		var inputs, result bool
		if _, err := poll.Until(ctx, poll.After(patience), func() (_ bool, err error) {
			inputs, result, err = view.Remains(ctx)
			return !result, err
		}); err != nil || inputs || result && (!p.GoneAfterDelete || !p.Shows(vars.Value) || !earlier.Apart) {
			return "", false, err
		}
		inherits = inherits || result
	}
	// The next result must not be taken for one of theirs.
	t.vanishing = slices.DeleteFunc(t.vanishing, func(j *job) bool { return j.Name() == name })
	t.borrowed = slices.DeleteFunc(t.borrowed, func(j *job) bool { return j.Name() == name })
	r.namesakes[p] = slices.DeleteFunc(r.namesakes[p], func(w *probe.Work) bool { return !w.Apart || w.Namespace == t.namespace })
	return name, inherits, nil
}
