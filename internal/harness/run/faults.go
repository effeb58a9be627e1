package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/history/live"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// Arm has the proxy begin a fault.
func (r *runner) Arm(_ context.Context, f *scenario.Fault) error {
	r.effects.Store(f.Name, f.Effect())
	return r.Proxy.Arm(*f)
}

func (r *runner) allowsProgress(fault string) bool {
	effect, isKnown := r.effects.Load(fault)
	return isKnown && effect.(scenario.Effect).AllowsProgress
}

// Heal ends a fault. If that has not fired yet it first waits a moment, since the step before may only just have caused
// its traffic. It waits longer for traffic that has come in every cycle so far.
func (r *runner) Heal(ctx context.Context, name string) error {
	limit, wait := r.Timeouts.Quiet, "hit of "+name
	if r.fault(name).EverHit && !r.hasTimedOut(wait) {
		limit = r.Timeouts.Released
	}
	fired, err := r.awaitHit(ctx, name, limit)
	if !fired {
		r.markTimedOut(wait)
	}
	if err == nil {
		err = r.recordClaimsUnder(ctx, r.fault(name))
	}
	r.Proxy.Heal(name)
	return err
}

func (r *runner) healAll(ctx context.Context) error {
	for _, fault := range live.Ask(r.Recorder, (*model.State).Faults) {
		if fault.Active {
			r.changes.Add(1)
			if err := r.Heal(ctx, fault.Name); err != nil {
				return err
			}
		}
	}
	return nil
}

// Gap runs the inner steps while the subject's watches get no events, and then makes it list again.
func (r *runner) Gap(ctx context.Context, gap *scenario.Gap) error {
	name := fmt.Sprintf("gap %d", r.gaps.Add(1))
	closeGap := r.Proxy.OpenGap(name, gap.Match)
	defer closeGap()
	defer r.changes.Add(1)
	if err := r.runSteps(ctx, gap.Steps); err != nil {
		return err
	}
	if _, err := r.awaitHit(ctx, name, r.Timeouts.Quiet); err != nil {
		return err
	}
	closeGap()
	return r.finishChanges(ctx)
}

// ExpectFired waits for a fault to hit. It ends the steps if none does, since the later ones count on it.
func (r *runner) ExpectFired(ctx context.Context, e *scenario.Expect) error {
	// A hit may come after the work that was last seen done.
	defer r.changes.Add(1)
	fired, err := r.awaitHit(ctx, e.Fired, cmp.Or(e.Within, r.Timeouts.Released))
	if err != nil {
		return err
	}
	if !fired {
		return &halt{history.Halt{Cause: history.Unfired, Detail: e.Fired}}
	}
	// for lets the fault do its work: the subject's retries are what is being recorded.
	return poll.Sleep(ctx, e.For)
}

func (r *runner) awaitHit(ctx context.Context, name string, timeout time.Duration) (bool, error) {
	var fault model.FaultState
	_, err := poll.Until(ctx, poll.After(timeout), func() (bool, error) {
		if fault = r.fault(name); fault.Hits > 0 || !fault.Active {
			return true, nil
		}
		return false, r.pokeWaitingWork(ctx)
	})
	return fault.Hits > 0, err
}

func (r *runner) fault(name string) model.FaultState {
	return live.Ask(r.Recorder, func(s *model.State) model.FaultState { return s.Fault(name) })
}

func (r *runner) activeFaults() int {
	faults := live.Ask(r.Recorder, (*model.State).Faults)
	return len(slices.DeleteFunc(faults, func(f model.FaultState) bool { return !f.Active }))
}

// hasLastingFault reports whether some fault may keep the subject from acting until it is healed.
func (r *runner) hasLastingFault() bool {
	return slices.ContainsFunc(live.Ask(r.Recorder, (*model.State).Faults), func(f model.FaultState) bool { return f.Active && !f.EndsByItself && !r.allowsProgress(f.Name) })
}

// isHindered reports whether a fault that lasts, a stop, a rival or failing Pods may keep the subject from a tenant's work.
func (r *runner) isHindered(namespace string) bool {
	return r.hasLastingFault() || r.cannotSee(namespace) || r.podsFail(namespace)
}

// faultsOn returns the active faults that can keep the subject from serving the namespace.
func (r *runner) faultsOn(namespace string) []model.FaultState {
	return live.Ask(r.Recorder, func(s *model.State) []model.FaultState {
		own, _ := s.ActiveFaults(namespace)
		return own
	})
}
