package run

import (
	"context"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/history/live"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/session/probe"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/threshold"
)

// ExpectTruthful records what the status of the members' inputs says, beside the results that are missing.
func (r *runner) ExpectTruthful(ctx context.Context, e *scenario.Expect) error {
	return r.expectOfEach(ctx, e.Truthful, e, func(ctx context.Context, namespace string, e *scenario.Expect) error {
		t := r.lockTenant(namespace)
		defer t.Unlock()
		return r.recordClaims(ctx, ofProbes(t.live, r.probes(e.Probes)))
	})
}

// recordClaimsUnder does that for all members, before a fault that keeps writes failing is healed.
func (r *runner) recordClaimsUnder(ctx context.Context, fault model.FaultState) error {
	if !r.profile.ReportsReadiness || !fault.Active || r.isAnyDown() || len(live.Ask(r.Recorder, (*model.State).RefusedWrites)) == 0 {
		return nil
	}
	return r.eachIdleTenant(func(t *tenant) error {
		if !r.Namespaces.IsMember(t.namespace) {
			return nil
		}
		return r.recordClaims(ctx, t.live)
	})
}

// recordClaims gives the subject a moment to take back a claim that is false.
func (r *runner) recordClaims(ctx context.Context, jobs []*job) error {
	expired := poll.After(threshold.FalseStatusTime)
	for _, j := range jobs {
		var claim *history.Claim
		if _, err := poll.Until(ctx, expired, func() (_ bool, err error) {
			claim, err = r.claimOf(ctx, j)
			return claim == nil || claim.Resource == "", err
		}); err != nil {
			return err
		}
		if claim != nil {
			r.Recorder.Record(history.Event{Claim: claim})
		}
	}
	return nil
}

// claimOf returns nil for work that has no input with a status. It reads the status first, since the results must have come
// before that.
func (r *runner) claimOf(ctx context.Context, j *job) (*history.Claim, error) {
	reporters, err := j.Reporters(ctx, true)
	if len(reporters) == 0 || j.IsObsolete() {
		return nil, err
	}
	claim := &history.Claim{Namespace: j.Namespace, Probe: j.Probe.Name, Input: reporters[0].Kind + " " + reporters[0].Name, ReadyAs: reporters[0].ReadyAs()}
	for _, input := range reporters {
		if claim.Inputs = append(claim.Inputs, input.Resource.GroupResource().String()); input.ReadyAs() == "" || input.IsBehind() {
			claim.ReadyAs = ""
		}
	}
	if claim.ReadyAs == "" {
		return claim, nil
	}
	isCurrent := !slices.ContainsFunc(reporters, func(input probe.Reporter) bool { return !input.IsCurrent() })
	for _, id := range j.IDs() {
		part, err := r.jobOf(id, j.Namespace)
		if err != nil {
			return nil, err
		}
		sight, err := part.LookForContents(ctx)
		if err != nil {
			return nil, err
		}
		if !sight.Done && r.profile.writes(part.Resource()) {
			claim.Resource, claim.Want, claim.Saw = part.Resource(), part.Want(), sight.Saw
			claim.IsFresh = isCurrent && j.ShowsInGeneration() && (!part.seenDone || part.doneEdition != j.Edition())
			break
		}
	}
	return claim, nil
}

// awaitStatusCaughtUp follows a wait for a tenant's results. A status that names generations must get to the one that
// has been carried out, and one that says Ready of finished work must say so again once the Pods have recovered.
func (r *runner) awaitStatusCaughtUp(ctx context.Context, t *tenant) error {
	for _, j := range t.live {
		if j.IsObsolete() || r.isHindered(t.namespace) {
			continue
		}
		if r.profile.ReportsGeneration && (j.Edition() > 0 || j.IsEdited()) && j.ShowsInGeneration() {
			if err := r.awaitStatus(ctx, j, history.StatusCaughtUp, func(input probe.Reporter) (want, saw string) {
				if input.IsBehind() {
					return input.DescribeGenerations()
				}
				return "", ""
			}); err != nil {
				return err
			}
		}
		if !t.hadFailingPods || j.IsEdited() || !slices.Contains(r.profile.SayReady, j.Probe.Name) {
			continue
		}
		if err := r.awaitStatus(ctx, j, history.StatusRecovered, func(input probe.Reporter) (want, saw string) {
			if input.ReadyAs() != "" || input.HasFailed() && r.Namespaces.StateOf(t.namespace).PodEndedAt != 0 {
				return "", ""
			}
			return "it ready, as before its Pods failed", input.DescribeConditions()
		}); err != nil {
			return err
		}
	}
	return nil
}

// awaitStatus waits until lacks has nothing to say of any of the work's main inputs. It waits in vain only once.
func (r *runner) awaitStatus(ctx context.Context, j *job, of history.Awaited, lacks func(probe.Reporter) (want, saw string)) (err error) {
	if r.hasTimedOut(string(of)) {
		return nil
	}
	start, outcome := time.Now(), history.Outcome{Of: of, Namespace: j.Namespace, Probe: j.Probe.Name}
	if outcome.Met, err = poll.Until(ctx, poll.After(r.Timeouts.Served), func() (bool, error) {
		reporters, err := j.Reporters(ctx, true)
		for _, input := range reporters {
			if outcome.Want, outcome.Saw = lacks(input); outcome.Want != "" {
				outcome.Resource, outcome.Object = input.Resource.GroupResource().String(), input.Kind+" "+input.Name
				return false, err
			}
		}
		return true, err
	}); err != nil {
		return err
	}
	if outcome.Waited = time.Since(start); !outcome.Met {
		r.markTimedOut(string(of))
	}
	r.record(outcome)
	return nil
}
