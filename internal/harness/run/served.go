package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/session/probe"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// expectServed gives fresh work and waits for it and for all earlier work. It then retires the earlier work,
// so that a correct subject holds as much after every cycle and growth means a leak.
func (r *runner) expectServed(ctx context.Context, namespace string, e *scenario.Expect) error {
	t := r.lockTenant(namespace)
	defer t.Unlock()
	probes := r.probes(e.Probes)
	defer r.takeTurn(probes)()
	changes, start, earlier := r.changes.Load(), time.Now(), ofProbes(t.live, probes)
	fresh, err := r.give(ctx, namespace, probes)
	if err != nil {
		return err
	}
	t.hold(fresh...)

	borrowed, err := r.borrow(t, probes)
	if err != nil {
		return err
	}
	all, givenAt := slices.Concat(fresh, slices.DeleteFunc(slices.Clone(earlier), (*job).HasLapsed), borrowed), time.Now()
	undone, err := r.awaitDone(ctx, all, cmp.Or(e.Within, r.Timeouts.Served))
	if len(e.Probes) == 0 {
		t.reactionTime = time.Since(givenAt)
	}
	if len(undone) == 0 && err == nil {
		undone, err = r.awaitHeirs(ctx, all, cmp.Or(e.Within, r.Timeouts.Served))
	}
	if len(undone) == 0 && err == nil {
		undone, err = r.stayDone(ctx, all, e.For)
	}
	if err != nil {
		return err
	}
	isFresh := len(e.Probes) == 0 && slices.ContainsFunc(probes, func(p *subject.Probe) bool { return !probe.MayBeOld(p) })
	outcome := history.Outcome{Of: history.WorkDone, Namespace: namespace, Waited: time.Since(start), Fresh: isFresh, Held: e.For > 0}
	if err := r.recordWork(outcome, undone, fresh); err != nil {
		return err
	}

	if err := r.lookAgain(ctx, t, objectsOf(slices.Concat(earlier, borrowed))); err != nil {
		return err
	}
	if r.settling && r.options.Census {
		// A duplicate that has an owner would go with its input, uncounted.
		earlier = nil
	}
	if err := r.retire(ctx, t, earlier); err != nil || len(r.faultsOn(namespace)) > 0 {
		return err
	}
	if len(e.Probes) == 0 {
		t.verifiedAt = changes
	}
	return r.awaitVanishing(ctx, t)
}

// expectDone gives no work, which might make the subject look again at what it has dropped.
func (r *runner) expectDone(ctx context.Context, namespace string, e *scenario.Expect) error {
	t := r.lockTenant(namespace)
	defer t.Unlock()
	probes, start := r.probes(e.Probes), time.Now()
	r.giveBack(t, true)
	borrowed, err := r.borrow(t, probes)
	if err != nil {
		return err
	}
	if !t.hasHadWork && len(borrowed) == 0 {
		return fmt.Errorf("%s has been given no work", namespace)
	}
	if all := slices.DeleteFunc(append(ofProbes(t.live, probes), borrowed...), (*job).HasLapsed); len(all) > 0 {
		undone, err := r.awaitStayingDone(ctx, all, e)
		if err != nil {
			return err
		}
		outcome := history.Outcome{Of: history.WorkDone, Namespace: namespace, Waited: time.Since(start)}
		if err := r.recordWork(outcome, undone, nil); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(r.faultsOn(namespace), func(f history.FaultState) bool { return !f.EndsByItself }) {
		return nil
	}
	return r.awaitVanishing(ctx, t)
}

func (r *runner) awaitStayingDone(ctx context.Context, jobs []*job, e *scenario.Expect) ([]*job, error) {
	undone, err := r.awaitDone(ctx, jobs, cmp.Or(e.Within, r.Timeouts.Served))
	if len(undone) > 0 || err != nil {
		return undone, err
	}
	return r.stayDone(ctx, jobs, e.For)
}

// stayDone returns the jobs whose results went within the span.
func (r *runner) stayDone(ctx context.Context, jobs []*job, span time.Duration) (undone []*job, err error) {
	if span > 0 {
		_, err = poll.Throughout(ctx, span, func() (bool, error) {
			undone, err = r.stillUndone(ctx, slices.Clone(jobs))
			return len(undone) == 0, err
		})
	}
	return undone, err
}

// recordWork records a round of work, and stops the steps if some of it is undone.
func (r *runner) recordWork(outcome history.Outcome, undone, fresh []*job) error {
	if outcome.Met = len(undone) == 0; outcome.Met {
		r.record(outcome)
		return nil
	}
	for _, j := range undone {
		outcome.Probe, outcome.Resource, outcome.Field, outcome.After = j.Probe.Name, j.Resource(), j.field, j.lastChange()
		switch outcome.Want, outcome.Saw = j.Want(), j.saw; {
		case j.borrowed:
			outcome.Want += " (from an input that all members share)"
		case outcome.After == history.InputUpdated:
			outcome.Want += " (after an update)"
		case outcome.After != "":
			outcome.Want += " (restored after damage)"
		case !slices.Contains(fresh, j):
			outcome.Want += " (earlier work)"
		}
		r.record(outcome)
	}
	return errStopEarly
}

// lastChange is what the harness did to the work after giving it. Damage outranks an update.
func (j *job) lastChange() history.WorkChange {
	switch {
	case j.harm == scenario.Edit:
		return history.ResultEdited
	case j.harm != "":
		return history.ResultDeleted
	case j.Edition() > 0:
		return history.InputUpdated
	}
	return ""
}

// awaitDone returns the jobs that were not done in time.
func (r *runner) awaitDone(ctx context.Context, jobs []*job, timeout time.Duration) (undone []*job, err error) {
	undone = slices.Clone(jobs)
	overdue := poll.After(min(r.Timeouts.Released, timeout/2))
	_, err = poll.Until(ctx, r.onceLed(timeout), func() (bool, error) {
		if undone, err = r.stillUndone(ctx, undone); len(undone) > 0 && overdue() {
			r.freeHeldWorker(undone[0].Namespace)
		}
		return len(undone) == 0, err
	})
	return undone, err
}

// onceLed expires that long after every process last had a leader, and after twice as long at the latest.
func (r *runner) onceLed(timeout time.Duration) poll.Expired {
	expired, atLatest := poll.After(timeout), poll.After(2*timeout)
	return func() bool {
		if history.Ask(r.Recorder, (*history.State).IsLeaderless) {
			expired = poll.After(timeout)
		}
		return expired() || atLatest()
	}
}

func (r *runner) stillUndone(ctx context.Context, jobs []*job) ([]*job, error) {
	return remaining(jobs, func(j *job) (bool, error) {
		look := j.Pursue
		if len(j.Probe.Poke) > 0 && r.owesRetry(j) {
			look = j.Look
		}
		edition := j.Edition()
		sight, err := look(ctx)
		if err == nil {
			_, err = r.compareWithFinished(ctx, j, sight, edition)
		}
		j.saw, j.field, j.seenDone = sight.Saw, sight.Field, j.seenDone || sight.Done
		if !sight.Done && err == nil {
			return j.isVoid(ctx)
		}
		j.goesAnyway = false
		return sight.Done, err
	})
}

// owesRetry reports whether a fault has refused the write of the work's result, which shows that the subject has heard
// of it. A further poke would be new work, and would hide that this one was dropped.
func (r *runner) owesRetry(j *job) bool {
	return slices.ContainsFunc(history.Ask(r.Recorder, (*history.State).RefusedWrites), func(w history.RefusedWrite) bool {
		return w.At >= j.givenAt && j.IsResultOf(&w.Request)
	})
}

// pokeWaitingWork keeps members' work going that causes no traffic unless it is poked, or given again.
func (r *runner) pokeWaitingWork(ctx context.Context) error {
	return r.eachIdleTenant(func(t *tenant) error {
		_, err := r.stillUndone(ctx, slices.DeleteFunc(slices.Clone(t.live), func(j *job) bool {
			return j.seenDone || len(j.Probe.Poke) == 0 && j.Refusal() == nil || !r.Namespaces.IsMember(t.namespace)
		}))
		return err
	})
}

// remaining filters the jobs in place, down to those that are not yet finished.
func remaining(jobs []*job, finished func(*job) (bool, error)) ([]*job, error) {
	var firstErr error
	jobs = slices.DeleteFunc(jobs, func(j *job) bool {
		done, err := finished(j)
		firstErr = cmp.Or(firstErr, err)
		return done
	})
	return jobs, firstErr
}
