package run

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/history/live"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/session/probe"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

func (r *runner) watchHealth(namespace string) model.WatchHealth {
	return live.Ask(r.Recorder, func(s *model.State) model.WatchHealth { return s.WatchHealth(namespace) })
}

// isSilenceMeaningful reports whether the subject is getting the namespace's events, or no waiting can bring that about.
func (r *runner) isSilenceMeaningful(namespace string) bool {
	health := r.watchHealth(namespace)
	return health.Unrecoverable || health.Since <= r.Recorder.Now()
}

// watchWhileHealthy repeats a period of watching for something, until that has happened or the subject was getting events throughout.
func (r *runner) watchWhileHealthy(ctx context.Context, namespace string, period func() (happened bool, err error)) error {
	for expired := poll.After(r.Timeouts.Served); ; {
		if _, err := poll.Until(ctx, expired, func() (bool, error) { return r.isSilenceMeaningful(namespace), nil }); err != nil {
			return err
		}
		began := r.Recorder.Now()
		happened, err := period()
		if health := r.watchHealth(namespace); happened || err != nil || health.Unrecoverable || health.Covers(began) || expired() {
			return err
		}
	}
}

// awaitRelease waits until a former tenant's watches, or its requests, have ended or are overdue, and records that.
// Unless must is set, it skips a kind of wait that has timed out or was slow before, and leaves it to the final settling.
func (r *runner) awaitRelease(ctx context.Context, of history.Awaited, namespace string, must bool) error {
	if !r.Namespaces.StateOf(namespace).Former || !must && r.hasTimedOut(string(of)) {
		return nil
	}
	wait, start := check.NewWait(r.Recorder), time.Now()
	outcome := history.Outcome{Of: of, Namespace: namespace}
	if _, err := poll.Until(ctx, poll.Never, func() (bool, error) {
		now := r.Recorder.Now()
		return now > wait.Until(history.Event{Outcome: &outcome}), nil
	}); err != nil {
		return err
	}
	outcome.Waited = time.Since(start)
	outcome.Met = !live.Ask(r.Recorder, func(s *model.State) bool { return s.Overstayed(of, namespace) })
	if !outcome.Met || of == history.TrafficEnded && outcome.Waited > 2*r.Timeouts.Quiet {
		r.markTimedOut(string(of))
	}
	r.record(outcome)
	return nil
}

// proveAlive has fresh work done, unless some was done after the last wait for silence. A subject that has frozen ignores
// former tenants too, and keeps its old results. If no member can show it, a namespace joins as a witness. In
// mid-scenario the work is taken back, so that it changes neither the load nor the end state.
func (r *runner) proveAlive(ctx context.Context) error {
	if live.Ask(r.Recorder, (*model.State).IsKnownAlive) {
		return nil
	}
	members, _ := r.partition()
	if len(members) > 0 && !slices.ContainsFunc(r.probes(nil), probe.MayBeOld) && (r.settling || !r.options.Census) {
		return forEach(ctx, members, func(ctx context.Context, namespace string) error {
			return r.serveAfresh(ctx, namespace, false)
		})
	}
	witness := "kubechurn-witness"
	if n := r.witnesses.Add(1); n > 1 {
		witness += fmt.Sprint("-", n)
	}
	if err := r.Join(ctx, []string{witness}); err != nil {
		return err
	}
	if err := r.serveAfresh(ctx, witness, true); err != nil || r.settling {
		return err
	}
	return r.Delete(ctx, &scenario.Delete{Namespaces: []string{witness}})
}

func (r *runner) serveAfresh(ctx context.Context, namespace string, isWitness bool) error {
	defer r.lockContestedInputs(r.probes(nil))()
	jobs, err := r.give(ctx, namespace, r.probes(nil))
	if err != nil {
		return err
	}
	expected := r.freshDone(namespace, jobs)
	expected.Witness = isWitness
	if err := r.awaitDone(ctx, expected); err != nil || r.settling {
		return err
	}
	return r.takeBack(ctx, jobs...)
}
