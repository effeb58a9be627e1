package run

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/session/probe"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// expectReleased waits until the watches are closed and the results are gone, then sees fresh work ignored and the
// requests end.
func (r *runner) expectReleased(ctx context.Context, namespace string, e *scenario.Expect) error {
	t := r.lockTenant(namespace)
	defer t.Unlock()
	if err := r.finishHeldUp(ctx, t); err != nil {
		return err
	}
	changes, undisturbed := r.changes.Load(), len(r.faultsOn(namespace)) == 0
	if e.Within > 0 {
		r.Recorder.Record(history.Event{Tenant: &history.Tenant{Namespace: namespace, Change: history.ReleaseDue, Within: e.Within}})
	}
	overdue := r.pastRelease(namespace)
	probes := r.probes(e.Probes)
	owed := r.owedOnLeave(namespace, ofProbes(t.live, probes))

	if err := r.awaitDecision(ctx, history.WatchesClosed, namespace, false); err != nil {
		return err
	}
	if err := r.awaitGone(ctx, owed, overdue); err != nil {
		return err
	}
	if err := r.expectNoCopies(ctx, t, probes); err != nil {
		return err
	}
	if err := r.awaitVanishing(ctx, t); err != nil {
		return err
	}
	if err := r.seeWorkIgnored(ctx, t, probes, e.For, overdue); err != nil {
		return err
	}
	if err := r.expectNoStrays(ctx, t); err != nil {
		return err
	}
	// Under a fault, a subject rightly goes on trying to clean up.
	if undisturbed && !r.hearing(namespace).Hopeless {
		if err := r.awaitDecision(ctx, history.TrafficEnded, namespace, false); err != nil {
			return err
		}
		if len(e.Probes) == 0 {
			t.verifiedAt, t.releasedAt = changes, cmp.Or(t.releasedAt, r.Recorder.Now())
		}
	}
	if e.For == 0 {
		return nil
	}
	return r.awaitGone(ctx, owed, overdue)
}

// owedOnLeave includes work that was never seen done there, which proves nothing by being gone.
func (r *runner) owedOnLeave(namespace string, jobs []*job) (owed []*job) {
	standing := r.Namespaces.Standing(namespace)
	for _, j := range jobs {
		if j.Probe.GoneAfterLeave && (j.seenDone || standing.Former && (j.Shared || j.Probe.Expect.Object != nil && !probe.MayBeOld(j.Probe))) {
			j.mustGo, j.since, j.goesAnyway = history.GoneAfterLeave, standing.LeftAt, j.goesAnyway || !j.seenDone
			owed = append(owed, j)
		}
	}
	return owed
}

// seeWorkIgnored gives fresh work until one round of it stays undone. Work that raced the leave may be served.
func (r *runner) seeWorkIgnored(ctx context.Context, t *tenant, probes []*subject.Probe, hold time.Duration, overdue poll.Expired) error {
	namespace := t.namespace
	former := r.Namespaces.Standing(namespace).Former
	probes = slices.DeleteFunc(slices.Clone(probes), func(p *subject.Probe) bool {
		return former && probe.MayBeOld(p) || r.hasLost(string(history.WorkIgnored)+p.Name)
	})
	if len(probes) == 0 || !r.Namespaces.Exists(namespace) {
		if hold == 0 {
			return nil
		}
		_, err := r.listen(ctx, namespace, func() (bool, error) { return false, poll.Pass(ctx, hold) })
		return err
	}
	// Silence proves nothing unless it lasts longer than the subject takes to serve.
	quiet := max(r.Timeouts.Quiet, min(2*t.reactionTimeOr(r.profile.reactionTime), r.Timeouts.Released))
	start := time.Now()
	for {
		var done []*job
		began, err := r.listen(ctx, namespace, func() (_ bool, err error) {
			done, err = r.offerWork(ctx, namespace, probes, quiet+hold)
			return len(done) > 0, err
		})
		if err != nil {
			return err
		}
		if len(done) == 0 {
			r.record(history.Outcome{Of: history.WorkIgnored, Met: true, Namespace: namespace, Waited: r.Recorder.Now() - began})
			return nil
		}
		if t.racedLeave = true; former && !overdue() {
			continue
		}
		for _, j := range done {
			r.lose(string(history.WorkIgnored) + j.Probe.Name)
			r.record(history.Outcome{
				Of: history.WorkIgnored, Namespace: namespace, Probe: j.Probe.Name, Resource: j.Resource(),
				Want: "fresh work ignored", Saw: j.Want(), Waited: time.Since(start),
			})
		}
		return nil
	}
}

func (r *runner) offerWork(ctx context.Context, namespace string, probes []*subject.Probe, span time.Duration) (done []*job, err error) {
	defer r.takeTurn(probes)()
	jobs, err := r.give(ctx, namespace, probes)
	if err != nil {
		return nil, err
	}
	defer r.touch(namespace)
	return r.watchWork(ctx, jobs, span)
}

// watchWork returns what of the work is done within the span, and takes it all back. It does not stop at the first
// result, since which probe is quickest is chance.
func (r *runner) watchWork(ctx context.Context, jobs []*job, span time.Duration) (done []*job, err error) {
	if _, err := poll.Throughout(ctx, span, func() (bool, error) {
		undone, err := r.stillUndone(ctx, slices.DeleteFunc(slices.Clone(jobs), func(j *job) bool { return j.seenDone }))
		return len(undone) > 0, err
	}); err != nil {
		return nil, err
	}
	if err := r.takeBack(ctx, jobs...); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(jobs, func(j *job) bool { return !j.seenDone }), nil
}
