package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// heal first gives a fault that has never fired a moment to, since the step before may only just have caused its traffic.
func (r *runner) heal(ctx context.Context, name string) error {
	_, err := r.awaitHit(ctx, name, r.subject.Timeouts.Quiet, func(f history.FaultState) bool { return f.EverHit })
	r.Proxy.Heal(name)
	return err
}

func (r *runner) healAll(ctx context.Context) error {
	for _, fault := range history.Ask(r.Recorder, (*history.State).Faults) {
		if fault.Active {
			r.changes.Add(1)
			if err := r.heal(ctx, fault.Name); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *runner) gap(ctx context.Context, gap *scenario.Gap) error {
	name := fmt.Sprintf("gap %d", r.gaps.Add(1))
	closeGap := r.Proxy.OpenGap(name, gap.Match)
	defer closeGap()
	defer r.changes.Add(1)
	if err := r.runSteps(ctx, gap.Steps); err != nil {
		return err
	}
	_, err := r.awaitHit(ctx, name, r.subject.Timeouts.Quiet, hasHits)
	return err
}

func hasHits(f history.FaultState) bool { return f.Hits > 0 }

// expectFired ends the scenario if the fault does not fire, since the later steps count on it.
func (r *runner) expectFired(ctx context.Context, e *scenario.Expect) error {
	fired, err := r.awaitHit(ctx, e.Fired, cmp.Or(e.Within, r.subject.Timeouts.Released), hasHits)
	if err != nil {
		return err
	}
	if !fired {
		return r.neverFired(e.Fired)
	}
	// for lets the fault do its work: the subject's retries are what is being recorded.
	return poll.Pass(ctx, e.For)
}

func (r *runner) awaitHit(ctx context.Context, name string, timeout time.Duration, hit func(history.FaultState) bool) (bool, error) {
	var fault history.FaultState
	_, err := poll.Until(ctx, poll.After(timeout), func() (bool, error) {
		fault = history.Ask(r.Recorder, func(s *history.State) history.FaultState { return s.Fault(name) })
		return hit(fault) || !fault.Active, nil
	})
	return hit(fault), err
}

func (r *runner) neverFired(name string) *noEvidence {
	if r.options.Generic {
		return &noEvidence{unfit: true, reason: fmt.Sprintf("the subject did not send the traffic at which fault %q aims", name)}
	}
	return &noEvidence{reason: fmt.Sprintf("fault %q never fired: no request matched it while it was armed", name)}
}

func (r *runner) activeFaults() int {
	faults := history.Ask(r.Recorder, (*history.State).Faults)
	return len(slices.DeleteFunc(faults, func(f history.FaultState) bool { return !f.Active }))
}

// faultsOn returns the active faults that can keep the subject from serving the namespace.
func (r *runner) faultsOn(namespace string) []history.FaultState {
	return history.Ask(r.Recorder, func(s *history.State) []history.FaultState {
		own, _ := s.ActiveFaults(namespace)
		return own
	})
}
