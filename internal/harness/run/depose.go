package run

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/history/live"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// Depose cuts each leader off from its Lease, has a rival or a replica take that, and runs the inner steps. It lets the
// Lease run out first, as in a real partition: a leader that loses one sooner rightly goes on until its own deadline.
func (r *runner) Depose(ctx context.Context, d *scenario.Depose) error {
	claims, err := r.awaitElections(ctx, d)
	if err != nil {
		return err
	}
	var rivalled []model.Claim
	var cuts []string
	for _, claim := range claims {
		cut := scenario.Fault{
			Name: fmt.Sprintf("lease cut %d", r.gaps.Add(1)), Status: http.StatusServiceUnavailable,
			Match: scenario.Match{Process: claim.Instance, Namespace: claim.Namespace, Resource: "leases.coordination.k8s.io"},
		}
		if r.successorOf(claim, d) == scenario.Rival {
			cut.Match.Process, rivalled = history.ProcessOf(claim.Instance), append(rivalled, claim)
		}
		if err := r.Proxy.Arm(cut); err != nil {
			return err
		}
		cuts = append(cuts, cut.Name)
	}
	defer r.changes.Add(1)
	if len(rivalled) > 0 {
		r.rivals.Add(1)
		defer r.rivals.Add(-1)
	}
	for _, claim := range claims {
		giveUp, err := r.handOver(ctx, claim, slices.Contains(rivalled, claim))
		if err != nil {
			return err
		}
		defer giveUp()
	}
	for _, cut := range cuts {
		r.Proxy.Heal(cut)
	}
	if err := r.runSteps(ctx, d.Steps); err != nil {
		return err
	}
	// Whether it respects the rival shows only when its next renewal is due.
	wait, asking := check.NewWait(r.Recorder), history.Event{Rival: &history.Rival{}}
	_, err = poll.Until(ctx, poll.Never, func() (bool, error) { return r.Recorder.Now() > wait.Until(asking), nil })
	return err
}

func (r *runner) successorOf(claim model.Claim, d *scenario.Depose) scenario.Successor {
	if len(r.Group.Replicas(history.ProcessOf(claim.Instance))) > 1 {
		return cmp.Or(d.To, scenario.Replica)
	}
	return scenario.Rival
}

func (r *runner) awaitElections(ctx context.Context, d *scenario.Depose) (claims []model.Claim, err error) {
	var longest time.Duration
	_, err = poll.Until(ctx, poll.After(r.Timeouts.Served), func() (bool, error) {
		return live.Ask(r.Recorder, func(s *model.State) bool {
			claims = nil
			for _, name := range r.named(d.Process) {
				if replicas := r.Group.Replicas(name); len(replicas) > 1 || d.To != scenario.Replica {
					for _, replica := range replicas {
						claims = append(claims, s.Elections(replica.Name)...)
					}
				}
			}
			for _, claim := range claims {
				length, _ := s.Term(claim)
				longest = max(longest, length)
			}
			return len(claims) > 0 && !s.IsLeaderless()
		}), nil
	})
	switch {
	case err != nil:
	case len(claims) == 0 || longest == 0:
		err = notApplicable("no such process leads by a Lease that runs out")
	case longest > r.Timeouts.Served && r.options.Generic:
		err = &halt{history.Halt{Cause: history.Obstructed, Detail: fmt.Sprintf("its Lease lasts %s, which is longer than timeouts.served", longest)}}
	}
	return claims, err
}

// handOver waits until another holds the Lease. A leader that has exited need not be waited out. giveUp frees the Lease if
// the harness took it.
func (r *runner) handOver(ctx context.Context, claim model.Claim, toRival bool) (giveUp func(), err error) {
	start := time.Now()
	length := live.Ask(r.Recorder, func(s *model.State) time.Duration {
		length, _ := s.Term(claim)
		return length
	})
	passed, err := poll.Until(ctx, poll.After(length+r.Timeouts.Served), func() (bool, error) {
		return live.Ask(r.Recorder, func(s *model.State) bool {
			if holder := s.ClaimOn(claim).Instance; !toRival {
				return holder != "" && holder != claim.Instance
			}
			_, end := s.Term(claim)
			return s.ClaimOn(claim) != claim || s.Now > end
		}), nil
	})
	if err == nil && !passed {
		r.record(history.Outcome{
			Of: history.Deposed, Process: claim.Instance, Waited: time.Since(start),
			Want: fmt.Sprintf("a replica to take the Lease %s/%s", claim.Namespace, claim.Name), Saw: "none do so",
		})
		return nil, errStopEarly
	}
	if giveUp = func() {}; err == nil && toRival {
		giveUp, err = r.TakeLease(ctx, claim, length)
	}
	if err == nil {
		r.record(history.Outcome{Of: history.Deposed, Met: true, Process: claim.Instance, Waited: time.Since(start)})
	}
	return giveUp, err
}
