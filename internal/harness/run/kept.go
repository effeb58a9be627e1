package run

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/objects"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/session/probe"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// finished is a result that must stay for as long as its membership and its input do.
type finished struct {
	at      time.Duration
	joins   int
	edition int64
	// ref and uid are zero for a URL.
	ref objects.Ref
	uid types.UID
}

// expectKept watches a member's finished results while the harness does nothing.
func (r *runner) expectKept(ctx context.Context, namespace string, e *scenario.Expect) error {
	t := r.lockTenant(namespace)
	defer t.Unlock()
	jobs := ofProbes(slices.Concat(t.live, t.borrowed), r.probes(e.Probes))
	if err := r.lookAgain(ctx, t, jobs); err != nil {
		return err
	}
	// A call to a URL may itself cause a write, so none is made in a time that counts as idle.
	isIdle, watched := r.activeFaults() == 0 && r.branches.Load() == 0, jobs
	if isIdle {
		watched = objectsOf(jobs)
	}
	wait, start := check.NewWait(r.Recorder), time.Now()
	idled := history.Outcome{Of: history.Idled, Met: true, Namespace: namespace}
	if _, err := poll.Until(ctx, poll.Never, func() (bool, error) {
		_, err := r.countKept(ctx, watched)
		idled.Waited = time.Since(start)
		return idled.Waited >= e.For && (!isIdle || wait.Until(history.Event{Outcome: &idled}) == 0), err
	}); err != nil || e.For == 0 {
		return err
	}
	if isIdle {
		r.record(idled)
	}
	return r.lookAgain(ctx, t, jobs)
}

// lookAgain records whether the finished results among the jobs are still there.
func (r *runner) lookAgain(ctx context.Context, t *tenant, jobs []*job) error {
	kept, err := r.countKept(ctx, jobs)
	if kept > 0 {
		r.record(history.Outcome{Of: history.ResultKept, Met: true, Namespace: t.namespace})
	}
	return err
}

// lookLast is for when the harness is about to end the promise that the tenant's results stay.
func (r *runner) lookLast(ctx context.Context, t *tenant) error {
	return r.lookAgain(ctx, t, objectsOf(slices.Concat(t.live, t.borrowed)))
}

func objectsOf(jobs []*job) []*job {
	return slices.DeleteFunc(slices.Clone(jobs), func(j *job) bool { return j.Probe.Expect.Object == nil })
}

func (r *runner) countKept(ctx context.Context, jobs []*job) (kept int, err error) {
	for _, j := range jobs {
		if !r.mustStay(j) {
			continue
		}
		edition := j.Edition()
		sight, err := j.Look(ctx)
		if err != nil {
			return kept, err
		}
		isKept, err := r.compareWithFinished(ctx, j, sight, edition)
		if err != nil {
			return kept, err
		}
		if isKept {
			kept++
		}
	}
	return kept, nil
}

// sharesResult reports whether any change of inputs may give the subject cause to replace the finished object.
func (j *job) sharesResult() bool { return j.finished.uid != "" && !j.HasResultOfItsOwn() }

func (r *runner) changeInputs() { r.inputsChangedAt.Store(int64(r.Recorder.Now())) }

func (r *runner) mustStay(j *job) bool {
	f := j.finished
	if f == nil || j.HasLapsed() || f.edition != j.Edition() || j.inherits || j.sharesResult() && time.Duration(r.inputsChangedAt.Load()) > f.at {
		return false
	}
	return history.Ask(r.Recorder, func(s *history.State) bool {
		// What a step applies, or a conflict changes, may be something from which the result is made.
		if time.Duration(r.appliedAt.Load()) > j.givenAt || s.MeddledSince(j.givenAt) {
			return false
		}
		t, _ := s.Tenant(j.Namespace)
		// What a URL answers is in a process's memory, which a new one must first fill.
		return t.Member && t.Joins == f.joins && t.DeletingSince == 0 && (f.uid != "" || s.RemembersSince(f.at))
	})
}

// compareWithFinished records the loss of a finished result, and takes note of a new one. The sight is of that edition.
func (r *runner) compareWithFinished(ctx context.Context, j *job, sight probe.Sight, edition int64) (isKept bool, err error) {
	if r.mustStay(j) {
		isReplaced := sight.Object != nil && sight.Object.GetUID() != j.finished.uid
		if !sight.Gone && !isReplaced {
			return sight.Done, nil
		}
		if err := r.recordLoss(ctx, j, sight); err != nil {
			return false, err
		}
	}
	j.finished = nil
	if standing := r.Namespaces.Standing(j.Namespace); sight.Done && standing.Member {
		j.finished = &finished{at: r.Recorder.Now(), joins: standing.Joins, edition: edition}
		if sight.Object != nil {
			j.finished.ref, j.finished.uid = j.ResultRef(sight), sight.Object.GetUID()
		}
	}
	return false, nil
}

// recordLoss records nothing where a correct subject might have done the same.
func (r *runner) recordLoss(ctx context.Context, j *job, sight probe.Sight) error {
	if exist, err := j.InputsExist(ctx); !exist {
		return err
	}
	// A status rightly tells of trouble, or of a fresh look at the work.
	if stands, err := j.StandsButForStatus(ctx, j.finished.uid); stands || err != nil {
		return err
	}
	lost := history.Outcome{
		Of: history.ResultKept, Namespace: j.Namespace, Probe: j.Probe.Name, Resource: j.Resource(), Field: sight.Field,
		Want: j.Want() + " to stay", Saw: sight.Saw,
	}
	lostAt, wasSucceeded := r.Recorder.Now(), false
	if sight.Object != nil {
		lost.Saw, wasSucceeded = "another in its place", sight.Object.GetName() != j.finished.ref.Name
	}
	successorMade := false
	for _, w := range r.writesSinceMade(j.finished) {
		successorMade = successorMade || sight.Object != nil && w.Created == sight.Object.GetName()
		if w.IsDelete() && (w.Name == j.finished.ref.Name || w.Name == "") {
			lost.Process, lostAt, wasSucceeded = w.Process, w.SentAt, wasSucceeded && successorMade
			lost.Saw = fmt.Sprintf("%s after a delete from %s", lost.Saw, w.Process)
			break
		}
	}
	// One that has a successor of another name before it goes leaves no gap.
	if lost.Waited = lostAt - j.finished.at; !wasSucceeded && !r.hadCauseToReplace(j, lostAt) {
		lost.Waited = max(lost.Waited, 0)
		r.record(lost)
	}
	return nil
}

// writesSinceMade returns those to the result's collection.
func (r *runner) writesSinceMade(f *finished) (writes []history.Write) {
	for _, w := range r.Recorder.History().Writes() {
		switch {
		case w.GroupResource() != f.ref.Resource.GroupResource().String() || w.Namespace != f.ref.Namespace:
		case w.Created == f.ref.Name && w.SentAt < f.at:
			writes = nil
		default:
			writes = append(writes, w)
		}
	}
	return writes
}

func (r *runner) hadCauseToReplace(j *job, at time.Duration) bool {
	// The result may have been finished before the subject had seen the last of its inputs, or its own replacement.
	if (len(j.Probe.Apply) > 1 || j.Edition() > 0 || j.sharesResult()) && at < j.finished.at+r.Timeouts.Quiet {
		return true
	}
	return history.Ask(r.Recorder, func(s *history.State) bool {
		t, _ := s.Tenant(j.Namespace)
		return t.RushedAt != 0 && at <= s.Deadline(j.Namespace, t.RushedAt)
	})
}
