package run

import (
	"cmp"
	"context"
	"fmt"
	"maps"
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
	changes, start := r.changes.Load(), time.Now()
	probes := r.probes(e.Probes)
	earlier := slices.DeleteFunc(slices.Clone(t.live), func(j *job) bool { return !slices.Contains(probes, j.Probe) })
	fresh, err := r.give(ctx, namespace, probes)
	if err != nil {
		return err
	}
	t.live = append(t.live, fresh...)

	all, givenAt := slices.Concat(fresh, earlier), time.Now()
	undone, err := r.awaitDone(ctx, all, cmp.Or(e.Within, r.Timeouts.Served))
	if len(e.Probes) == 0 {
		t.reactionTime = time.Since(givenAt)
	}
	if len(undone) == 0 && err == nil && e.For > 0 {
		_, err = poll.Throughout(ctx, e.For, func() (bool, error) {
			undone, err = r.stillUndone(ctx, slices.Clone(all))
			return len(undone) == 0, err
		})
	}
	if err != nil {
		return err
	}
	isFresh := len(e.Probes) == 0 && slices.ContainsFunc(probes, func(p *subject.Probe) bool { return !probe.MayBeOld(p) })
	outcome := history.Outcome{Of: history.WorkDone, Namespace: namespace, Waited: time.Since(start), Fresh: isFresh, Held: e.For > 0}
	if err := r.recordWork(outcome, undone, fresh); err != nil {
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

// recordWork records a round of work, and stops the steps if some of it is undone.
func (r *runner) recordWork(outcome history.Outcome, undone, fresh []*job) error {
	if outcome.Met = len(undone) == 0; outcome.Met {
		r.record(outcome)
		return nil
	}
	for _, j := range undone {
		if outcome.Probe, outcome.Want, outcome.Saw = j.Probe.Name, j.Want(), j.saw; !slices.Contains(fresh, j) {
			outcome.Want += " (earlier work)"
		}
		r.record(outcome)
	}
	return errStopEarly
}

// awaitDone returns the jobs that were not done in time.
func (r *runner) awaitDone(ctx context.Context, jobs []*job, timeout time.Duration) (undone []*job, err error) {
	undone = slices.Clone(jobs)
	_, err = poll.Until(ctx, r.onceLed(timeout), func() (bool, error) {
		undone, err = r.stillUndone(ctx, undone)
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
		sight, err := look(ctx)
		j.saw, j.seenDone = sight.Saw, j.seenDone || sight.Done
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

// pokeWaitingWork keeps members' work going that causes no traffic unless it is poked.
func (r *runner) pokeWaitingWork(ctx context.Context) error {
	r.mu.Lock()
	tenants := slices.Collect(maps.Values(r.tenants))
	r.mu.Unlock()
	for _, t := range tenants {
		// A tenant that is locked is being seen to by another branch.
		if !t.TryLock() {
			continue
		}
		waiting := slices.DeleteFunc(slices.Clone(t.live), func(j *job) bool {
			return j.seenDone || len(j.Probe.Poke) == 0 || !r.Namespaces.IsMember(t.namespace)
		})
		_, err := r.stillUndone(ctx, waiting)
		if t.Unlock(); err != nil {
			return err
		}
	}
	return nil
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

func (r *runner) retire(ctx context.Context, t *tenant, jobs []*job) error {
	for _, j := range jobs {
		t.live = slices.DeleteFunc(t.live, func(live *job) bool { return live == j })
		deleted, err := j.Retire(ctx)
		if err != nil {
			return err
		}
		if deleted && j.Probe.GoneAfterDelete && !probe.MayBeOld(j.Probe) {
			j.mustGo, j.since = history.GoneAfterDelete, r.Recorder.Now()
			t.vanishing = append(t.vanishing, j)
		}
	}
	return nil
}

// awaitVanishing waits for the results whose inputs are gone.
func (r *runner) awaitVanishing(ctx context.Context, t *tenant) error {
	jobs := t.vanishing
	t.vanishing = nil
	if len(jobs) == 0 {
		return nil
	}
	latest := slices.MaxFunc(jobs, func(a, b *job) int { return cmp.Compare(a.since, b.since) }).since
	return r.awaitGone(ctx, jobs, r.past(func(s *history.State) time.Duration { return s.Deadline(t.namespace, latest) }))
}

// awaitGone records each result that is still there when the time has run out.
func (r *runner) awaitGone(ctx context.Context, jobs []*job, expired poll.Expired) (err error) {
	topic := func(j *job) string { return fmt.Sprint(j.mustGo, j.Probe.Name) }
	jobs = slices.DeleteFunc(slices.Clone(jobs), func(j *job) bool { return r.hasLost(topic(j)) })
	if len(jobs) == 0 {
		return nil
	}
	first, isEvidence := jobs[0], slices.ContainsFunc(jobs, func(j *job) bool { return !j.goesAnyway })
	if _, err := poll.Until(ctx, expired, func() (bool, error) {
		jobs, err = stillThere(ctx, jobs)
		return len(jobs) == 0, err
	}); err != nil {
		return err
	}
	now := r.Recorder.Now()
	if len(jobs) == 0 && isEvidence {
		r.record(history.Outcome{Of: first.mustGo, Met: true, Namespace: first.Namespace, Waited: now - first.since})
	}
	for _, j := range jobs {
		r.lose(topic(j))
		r.record(history.Outcome{
			Of: j.mustGo, Namespace: j.Namespace, Probe: j.Probe.Name, Want: j.WantGone(), Saw: j.saw, Waited: now - jobs[0].since,
		})
	}
	return nil
}

func stillThere(ctx context.Context, jobs []*job) ([]*job, error) {
	return remaining(jobs, func(j *job) (bool, error) {
		sight, err := j.Look(ctx)
		j.saw = sight.Saw
		return sight.Gone, err
	})
}

// past expires at a deadline that faults may still move.
func (r *runner) past(deadline func(*history.State) time.Duration) poll.Expired {
	return func() bool {
		return history.Ask(r.Recorder, func(s *history.State) bool { return s.Now > deadline(s) })
	}
}
