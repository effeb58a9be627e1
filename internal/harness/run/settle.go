package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/gather/observe"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// settle heals every fault and gathers the evidence for every check, whatever the steps expected.
// After steps that stopped early it does not wait for members again: one of them has just run out of time.
func (r *runner) settle(ctx context.Context, stepsCompleted bool) error {
	r.beginStep(0, "heal and settle")
	r.settling = true
	if err := r.healAll(ctx); err != nil {
		return err
	}
	r.regainPatience()
	if r.comparing() {
		// With and without faults, the members must get the same rounds of work.
		r.changes.Add(1)
	}
	members, others := r.partition()
	var stoppedEarly error
	if stepsCompleted {
		if stoppedEarly = r.verifyMembers(ctx, members); stoppedEarly != nil && !errors.Is(stoppedEarly, errStopEarly) {
			return stoppedEarly
		}
	}
	for _, stage := range []func() error{
		func() error { return r.verifyOthers(ctx, others) },
		func() error { return r.awaitSeriesDropped(ctx, others) },
		func() error { return r.sampleSettled(ctx) },
		func() error { return r.findLeftBehindAfterRemovals(ctx, len(members)) },
		r.unreadableProfile,
	} {
		if err := stage(); err != nil {
			return err
		}
	}
	if !stepsCompleted || stoppedEarly != nil {
		return stoppedEarly
	}
	if len(members) > 0 {
		return nil
	}
	return r.proveAlive(ctx)
}

// partition leaves out a namespace that is stuck in Terminating, which is neither.
func (r *runner) partition() (members, others []string) {
	for _, namespace := range r.Namespaces.Made() {
		switch standing := r.Namespaces.Standing(namespace); {
		case standing.DeletingSince != 0:
		case standing.Member:
			members = append(members, namespace)
		default:
			others = append(others, namespace)
		}
	}
	return members, others
}

func (r *runner) isVerified(namespace string) bool {
	t := r.lockTenant(namespace)
	defer t.Unlock()
	return t.verifiedAt == r.changes.Load()
}

func (r *runner) verifyMembers(ctx context.Context, members []string) error {
	if err := r.awaitReadyAgain(ctx); err != nil {
		return err
	}
	return forEach(ctx, slices.DeleteFunc(slices.Clone(members), r.isVerified), func(ctx context.Context, namespace string) error {
		return r.expectServed(ctx, namespace, &scenario.Expect{})
	})
}

// regainPatience has what failed once waited for again if a waiver may excuse that failure, but not the next.
func (r *runner) regainPatience() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.subject.Waivers) > 0 && len(r.lost) > 0 {
		clear(r.lost)
		r.changes.Add(1)
	}
}

func (r *runner) verifyOthers(ctx context.Context, others []string) error {
	return forEach(ctx, others, func(ctx context.Context, namespace string) error {
		if !r.isVerified(namespace) {
			if err := r.expectReleased(ctx, namespace, &scenario.Expect{}); err != nil {
				return err
			}
		}
		_, err := poll.Until(ctx, poll.Never, func() (bool, error) {
			return history.Ask(r.Recorder, func(s *history.State) bool {
				t, _ := s.Tenant(namespace)
				watchesDecided := !t.Former || len(s.WatchesOn(namespace)) == 0 || len(s.OverdueWatches(namespace)) > 0
				return watchesDecided && s.TrafficDecided(namespace, r.subject.Timeouts.Quiet)
			}), nil
		})
		return err
	})
}

// proveAlive ends a scenario that leaves no member to serve. A subject that has seized up ignores former tenants too.
func (r *runner) proveAlive(ctx context.Context) error {
	const witness = "kubechurn-witness"
	if err := r.Namespaces.Join(ctx, witness); err != nil {
		return err
	}
	jobs, err := r.give(ctx, witness, r.probes(nil))
	if err != nil {
		return err
	}
	undone, err := r.awaitDone(ctx, jobs, r.subject.Timeouts.Served)
	if err != nil || len(undone) == 0 {
		return err
	}
	return &noEvidence{reason: fmt.Sprintf("the subject does not serve a fresh tenant, so its silence proves nothing: probe %s wanted %s, saw %s",
		undone[0].Probe.Name, undone[0].Want(), undone[0].saw)}
}

func (r *runner) readSeriesBefore(ctx context.Context) error {
	r.seriesBefore = map[string]observe.Series{}
	for _, process := range r.Group.Processes {
		if process.Metrics == nil {
			continue
		}
		// The metrics server may come up later than the process's sign of readiness.
		var failure error
		if _, err := poll.Until(ctx, poll.After(r.subject.Timeouts.Ready), func() (bool, error) {
			r.seriesBefore[process.Name], failure = r.Prober.HTTP.Series(ctx, *process.Metrics)
			return failure == nil, nil
		}); err != nil || failure != nil {
			return errors.Join(err, unreadableMetrics(process.Name, failure))
		}
	}
	return nil
}

func unreadableMetrics(process string, err error) error {
	return &noEvidence{reason: fmt.Sprintf("the metrics of %s could not be read: %v", process, err)}
}

// awaitSeriesDropped records the series that still name a former tenant once its time has run out.
func (r *runner) awaitSeriesDropped(ctx context.Context, others []string) error {
	former := slices.DeleteFunc(slices.Clone(others), func(namespace string) bool { return !r.Namespaces.Standing(namespace).Former })
	expired := r.past(func(s *history.State) (latest time.Duration) {
		for _, namespace := range former {
			latest = max(latest, s.ReleaseDeadline(namespace))
		}
		return latest
	})
	for _, process := range r.Group.Processes {
		if process.Metrics == nil || len(former) == 0 || !process.IsReady() {
			continue
		}
		var naming map[string][]string
		if _, err := poll.Until(ctx, expired, func() (bool, error) {
			series, err := r.Prober.HTTP.Series(ctx, *process.Metrics)
			if err != nil {
				return false, unreadableMetrics(process.Name, err)
			}
			naming = series.Naming(r.Namespaces.Made(), r.seriesBefore[process.Name])
			return !slices.ContainsFunc(former, func(namespace string) bool { return naming[namespace] != nil }), nil
		}); err != nil {
			return err
		}
		r.Recorder.Record(history.Event{Metrics: &history.Metrics{Process: process.Name, Series: naming}})
	}
	return nil
}
