package run

import (
	"context"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/probe"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// Inputs outside a tenant's namespace outlive it, and a shared one is every member's, whichever it was given for.

// borrow brings the tenant's views of other tenants' shared inputs up to date, and returns those of the probes.
func (r *runner) borrow(t *tenant, probes []*subject.Probe) ([]*job, error) {
	views, err := r.Prober.SharedWith(t.namespace, func(input *probe.Input) bool {
		return !slices.ContainsFunc(t.borrowed, func(j *job) bool { return j.Input == input })
	})
	for _, view := range views {
		t.borrowed = append(t.borrowed, &job{Work: view, givenAt: r.Recorder.Now(), borrowed: true})
	}
	return ofProbes(t.borrowed, probes), err
}

// giveBack drops the views of inputs that have lapsed. What a member got for a deleted one may have to follow it.
func (r *runner) giveBack(t *tenant, isMember bool) {
	t.borrowed = slices.DeleteFunc(t.borrowed, func(j *job) bool {
		if !j.HasLapsed() {
			return false
		}
		if isMember && j.seenDone && j.IsRetired() {
			r.awaitLater(t, j)
		}
		return true
	})
}

// isVoid reports whether work that is not done is no longer owed either.
func (j *job) isVoid(ctx context.Context) (bool, error) {
	if j.borrowed && j.HasLapsed() {
		return true, nil
	}
	if !j.borrowed && !j.orphaned {
		return false, nil
	}
	// A subject may delete what was meant for a namespace that has gone.
	exist, err := j.InputsExist(ctx)
	return !exist && err == nil, err
}

// retireOrphans takes back the inputs of deleted namespaces, which would otherwise pile up with every cycle.
func (r *runner) retireOrphans(ctx context.Context) error {
	return r.eachIdleTenant(func(t *tenant) error {
		if len(t.live) == 0 || r.Namespaces.Exists(t.namespace) {
			return nil
		}
		t.vanishing = append(t.vanishing, r.owedOnLeave(t.namespace, t.live)...)
		orphans := t.live
		t.live = nil
		return r.takeBack(ctx, orphans...)
	})
}

// expectNoCopies sees that a namespace which is no member holds nothing for the shared inputs of others.
func (r *runner) expectNoCopies(ctx context.Context, t *tenant, probes []*subject.Probe) error {
	copies, err := r.borrow(t, probes)
	if err != nil {
		return err
	}
	if r.Namespaces.Standing(t.namespace).Former {
		copies = r.owedOnLeave(t.namespace, copies)
	} else {
		for _, j := range copies {
			j.mustGo, j.since, j.goesAnyway = history.WorkIgnored, j.givenAt, true
		}
	}
	defer r.giveBack(t, false)
	return r.awaitGone(ctx, copies, r.pastRelease(t.namespace))
}

// expectNoStrays looks, in a namespace that has been released, for the results of work that members were given since.
func (r *runner) expectNoStrays(ctx context.Context, t *tenant) error {
	if t.releasedAt == 0 || !r.Namespaces.Exists(t.namespace) {
		return nil
	}
	var strays []*job
	for _, given := range r.givenSince(t.releasedAt) {
		if given.Namespace == t.namespace || !given.Apart || probe.MayBeOld(given.Probe) || given.Probe.Expect.Changed != "" {
			continue
		}
		view, err := given.SeenFrom(t.namespace)
		if err != nil {
			return err
		}
		strays = append(strays, &job{Work: view, mustGo: history.WorkIgnored, since: given.givenAt, goesAnyway: true})
	}
	return r.awaitGone(ctx, strays, r.pastRelease(t.namespace))
}

// givenSince returns the live work that had a fresh name. Of each job, only what never changes may be read.
func (r *runner) givenSince(at time.Duration) []*job {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.given), func(j *job) bool { return j.givenAt < at || j.HasLapsed() })
}

// forgetGiven is for work whose name others may come to have.
func (r *runner) forgetGiven(j *job) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.given = slices.DeleteFunc(r.given, func(given *job) bool { return given == j })
}

// touchAllFor notes that a subject may look into any namespace when a shared input changes.
func (r *runner) touchAllFor(shape probe.Shape) {
	if !shape.Shared {
		return
	}
	for _, namespace := range r.Namespaces.Made() {
		if r.Namespaces.Standing(namespace).Former {
			r.touch(namespace)
		}
	}
}

// takeTurn keeps other tenants' work from overwriting an input before its result has been seen.
func (r *runner) takeTurn(probes []*subject.Probe) (done func()) {
	if !slices.ContainsFunc(probes, func(p *subject.Probe) bool { return r.Prober.ShapeOf(p).Contested }) {
		return func() {}
	}
	r.turn.Lock()
	return r.turn.Unlock
}

// leavesChanceCopies reports whether a member keeps results of others' inputs, which it may or may not have seen in time.
func (r *runner) leavesChanceCopies(p *subject.Probe) bool {
	return r.Prober.ShapeOf(p).Shared && !p.GoneAfterDelete && len(r.Namespaces.Made()) > 1
}
