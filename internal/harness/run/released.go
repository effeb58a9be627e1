package run

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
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
	if err := r.finishChange(ctx, t); err != nil {
		return err
	}
	changes, undisturbed := r.changes.Load(), len(r.faultsOn(namespace)) == 0
	if e.Within > 0 {
		r.Recorder.Record(history.Event{Tenant: &history.Tenant{Namespace: namespace, Change: history.ReleaseDue, Within: e.Within}})
	}
	if err := r.awaitRelease(ctx, history.WatchesClosed, namespace, false); err != nil {
		return err
	}
	if err := r.expectAbsent(ctx, namespace, history.ResultsGone, e.Probes); err != nil {
		return err
	}
	if err := r.seeWorkIgnored(ctx, t, r.probes(e.Probes), e.For); err != nil {
		return err
	}
	if err := r.expectAbsent(ctx, namespace, history.NoCopies, e.Probes); err != nil {
		return err
	}
	// Under a fault, a subject rightly goes on trying to clean up.
	if undisturbed && !r.watchHealth(namespace).Unrecoverable {
		if err := r.awaitRelease(ctx, history.TrafficEnded, namespace, false); err != nil {
			return err
		}
		if len(e.Probes) == 0 {
			t.verifiedAt = changes
		}
	}
	if e.For == 0 {
		return nil
	}
	return r.expectAbsent(ctx, namespace, history.ResultsGone, e.Probes)
}

func (r *runner) expectAbsent(ctx context.Context, namespace string, that history.Expected, probes []string) error {
	r.expect(history.Expect{Namespace: namespace, That: that, Probes: probes})
	return r.awaitCleanUp(ctx, namespace)
}

// awaitCleanUp waits for the results that must vanish, or must not be there. To save time, it does not wait again for a
// kind that has timed out before. Such obligations stay open until the final settling.
func (r *runner) awaitCleanUp(ctx context.Context, namespace string) error {
	decided, err := r.lookUntilDecided(ctx, namespace, func(o model.Obligation) bool {
		return (o.Must == model.Vanish || o.Must == model.StayAbsent && !o.Offered) && !r.hasTimedOut(waitFor(o))
	}, nil)
	for _, o := range withStatus(decided, model.Breached) {
		r.markTimedOut(waitFor(o))
	}
	return err
}

// waitFor names the kind of wait that an obligation takes.
func waitFor(o model.Obligation) string { return fmt.Sprint(o.Must, o.ForLeave, o.Offered, o.Probe) }

// seeWorkIgnored offers fresh work until one round of it is not excused for having raced the leave.
func (r *runner) seeWorkIgnored(ctx context.Context, t *tenant, probes []*subject.Probe, hold time.Duration) error {
	namespace := t.namespace
	former := r.Namespaces.StateOf(namespace).Former
	probes = slices.DeleteFunc(slices.Clone(probes), func(p *subject.Probe) bool {
		return former && probe.MayBeOld(p) || r.hasTimedOut(waitFor(model.Obligation{Must: model.StayAbsent, Offered: true, Probe: p.Name}))
	})
	if len(probes) == 0 || !r.Namespaces.Exists(namespace) {
		if hold == 0 {
			return nil
		}
		return r.watchWhileHealthy(ctx, namespace, func() (bool, error) { return false, poll.Sleep(ctx, hold) })
	}
	// Silence proves nothing unless it lasts longer than the subject takes to serve.
	quiet := max(r.Timeouts.Quiet, min(2*t.reactionTimeOr(r.profile.ReactionTime), r.Timeouts.Released))
	for {
		var excused, breached []model.Obligation
		err := r.watchWhileHealthy(ctx, namespace, func() (bool, error) {
			decided, err := r.offerWork(ctx, namespace, probes, quiet+hold)
			excused, breached = withStatus(decided, model.Excused), withStatus(decided, model.Breached)
			return len(excused)+len(breached) > 0, err
		})
		t.endsByChance = t.endsByChance || len(excused)+len(breached) > 0
		for _, o := range breached {
			r.markTimedOut(waitFor(o))
			probes = slices.DeleteFunc(probes, func(p *subject.Probe) bool { return p.Name == o.Probe })
		}
		if err != nil || len(excused) == 0 {
			return err
		}
	}
}

func (r *runner) offerWork(ctx context.Context, namespace string, probes []*subject.Probe, span time.Duration) ([]model.Obligation, error) {
	defer r.lockContestedInputs(probes)()
	jobs, err := r.give(ctx, namespace, probes)
	if err != nil {
		return nil, err
	}
	defer r.touch(namespace)
	return r.watchIgnored(ctx, namespace, jobs, span)
}

// watchIgnored watches work that should stay undone for that long, and takes it all back.
func (r *runner) watchIgnored(ctx context.Context, namespace string, jobs []*job, span time.Duration) ([]model.Obligation, error) {
	r.expect(history.Expect{Namespace: namespace, That: history.FreshIgnored, Fresh: idsOf(jobs), For: span})
	decided, err := r.lookThroughout(ctx, namespace, span, func(o model.Obligation) bool { return o.Offered })
	if err != nil {
		return nil, err
	}
	return decided, r.takeBack(ctx, jobs...)
}
