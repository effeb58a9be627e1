package run

import (
	"context"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// Inputs outside a tenant's namespace outlive it, and a shared one is every member's, whichever it was given for.

// withdrawOrphans takes back the inputs of deleted namespaces, which would otherwise pile up with every cycle.
func (r *runner) withdrawOrphans(ctx context.Context) error {
	return r.eachIdleTenant(func(t *tenant) error {
		if len(t.live) == 0 || r.Namespaces.Exists(t.namespace) {
			return nil
		}
		orphans := t.live
		t.live = nil
		return r.takeBack(ctx, orphans...)
	})
}

// touchAllFor notes that a subject may look into any namespace when a shared input changes.
func (r *runner) touchAllFor(shape history.Shape) {
	if !shape.Shared {
		return
	}
	for _, namespace := range r.Namespaces.Made() {
		if r.Namespaces.StateOf(namespace).Former {
			r.touch(namespace)
		}
	}
}

// lockContestedInputs keeps other tenants' work from overwriting an input before its result has been seen.
func (r *runner) lockContestedInputs(probes []*subject.Probe) (done func()) {
	if !slices.ContainsFunc(probes, func(p *subject.Probe) bool { return r.Prober.ShapeOf(p).Contested }) {
		return func() {}
	}
	r.contestedInputs.Lock()
	return r.contestedInputs.Unlock
}

// leavesChanceCopies reports whether a member keeps results of others' inputs, which it may or may not have seen in time.
func (r *runner) leavesChanceCopies(p *subject.Probe) bool {
	return r.Prober.ShapeOf(p).Shared && !p.GoneAfterDelete && len(r.Namespaces.Made()) > 1
}
