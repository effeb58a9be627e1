package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/session/probe"
	"github.com/kubechurn/kubechurn/internal/harness/session/stranger"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// blockedWork is work whose results' names a stranger had first.
type blockedWork struct {
	*job
	// inTheWay are the stranger's objects that are still there, in the order in which the subject makes its own.
	inTheWay []*stranger.Claim
}

// takeNames returns a stranger that learns from finished work how results are named. For each probe it makes objects
// under the names that fresh work will need, and then has that work given.
func (r *runner) takeNames(isControlled bool) func(context.Context, *tenant, []stranger.Model) (int, leaving, error) {
	return func(ctx context.Context, t *tenant, results []stranger.Model) (count int, _ leaving, _ error) {
		var blocked []*blockedWork
		leave := func(ctx context.Context) error { return r.freeNames(ctx, t, blocked) }
		t.endsByChance = true
		for _, p := range r.probes(nil) {
			at := slices.IndexFunc(t.live, func(j *job) bool { return j.Probe.Name == p.Name && !j.IsEdited() && j.seenDone })
			if at < 0 {
				continue
			}
			w, model, name := &blockedWork{}, t.live[at].Name(), r.Prober.FreshName()
			for _, result := range results {
				if !strings.Contains(result.Name, model) {
					continue
				}
				c, err := r.guard().Precede(ctx, t.namespace, result, model, name, isControlled)
				if err != nil {
					return count, leave, err
				}
				if c != nil {
					w.inTheWay = append(w.inTheWay, c)
				}
			}
			if len(w.inTheWay) == 0 {
				continue
			}
			var err error
			if w.job, err = r.giveWith(ctx, t.namespace, p, probe.Giving{Name: name, NameWasTaken: true}); err != nil {
				return count, leave, err
			}
			t.hold(w.job)
			blocked, count = append(blocked, w), count+len(w.inTheWay)
		}
		return count, leave, nil
	}
}

// freeNames deletes the stranger's objects one by one, so that the subject meets each of them.
func (r *runner) freeNames(ctx context.Context, t *tenant, blocked []*blockedWork) error {
	var unpromised []*job
	for len(blocked) > 0 {
		// awaited are those of due behind which the subject has further names to meet.
		var due, awaited []*stranger.Claim
		for _, w := range blocked {
			// Whether an object that was taken over ever matches the probe depends on what the subject can change in it.
			if w.IsWithdrawn() || slices.ContainsFunc(w.inTheWay, r.guard().WasTaken) {
				if err := r.withdraw(ctx, t, []*job{w.job}); err != nil {
					return err
				}
				due, w.inTheWay = append(due, w.inTheWay...), nil
				continue
			}
			if due, w.inTheWay = append(due, w.inTheWay[0]), w.inTheWay[1:]; len(w.inTheWay) > 0 {
				awaited = append(awaited, due[len(due)-1])
				continue
			}
			report, err := w.Report(ctx)
			if err != nil {
				return err
			}
			if report == "" && !w.Probe.Restores(scenario.Deletion) {
				unpromised = append(unpromised, w.job)
			}
		}
		if err := r.removeStrangers(ctx, due...); err != nil {
			return err
		}
		if blocked = slices.DeleteFunc(blocked, func(w *blockedWork) bool { return len(w.inTheWay) == 0 }); len(blocked) > 0 {
			if err := errors.Join(r.awaitNamesUsed(ctx, awaited), r.awaitReaction(ctx)); err != nil {
				return err
			}
		}
	}
	return r.dropUnlessDone(ctx, t, unpromised)
}

// awaitNamesUsed gives a subject that backs off the time to make its own objects. It waits in vain only once.
func (r *runner) awaitNamesUsed(ctx context.Context, freed []*stranger.Claim) error {
	const wait = "freed name"
	for _, c := range freed {
		if r.hasTimedOut(wait) {
			break
		}
		isUsed, err := poll.Until(ctx, poll.After(r.Timeouts.Released), func() (bool, error) {
			object, err := r.Prober.Objects.Get(ctx, c.Ref)
			return object != nil, err
		})
		if err != nil {
			return err
		}
		if !isUsed {
			r.markTimedOut(wait)
		}
	}
	return nil
}

// dropUnlessDone is for work of which the status shows no conflict. The subject may have taken the stranger's object for
// its result, and has not promised to bring back a result that is deleted.
func (r *runner) dropUnlessDone(ctx context.Context, t *tenant, jobs []*job) error {
	expired := poll.After(min(2*(r.Timeouts.Quiet+r.profile.ReactionTime), r.Timeouts.Released))
	for _, j := range jobs {
		isDone, err := poll.Until(ctx, expired, func() (bool, error) { return j.IsDone(ctx) })
		if err == nil && !isDone {
			r.Recorder.Record(history.Event{Note: fmt.Sprintf(
				"the work of probe %s was not done soon after a stranger's object of its result's name had gone, which is no violation without restoredAfter: [delete], "+
					"or a status that tells of the conflict", j.Probe.Name)})
			err = r.withdraw(ctx, t, []*job{j})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
