package run

import (
	"context"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/history/live"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
)

// awaitIdle waits until the subject has sent no request for the quiet time, or for the release time at most. A reconcile
// that is still queued, as after a start, would put a result right by chance, and hide that the change itself goes unnoticed.
//
// It does not wait in a scenario that is about a race: within a parallel step, or while a tenant's work is unfinished.
func (r *runner) awaitIdle(ctx context.Context, namespaces []string) error {
	if r.branches.Load() > 0 || slices.ContainsFunc(namespaces, r.hasUnfinishedWork) {
		return nil
	}
	_, err := poll.Until(ctx, poll.After(r.Timeouts.Released), func() (bool, error) {
		return live.AskOfHistory(r.Recorder, func(h *history.History, s *model.State) bool {
			return s.Now-r.busyUntil(h) >= r.Timeouts.Quiet
		}), nil
	})
	return err
}

func (r *runner) hasUnfinishedWork(namespace string) bool {
	t := r.lockTenant(namespace)
	defer t.Unlock()
	return slices.ContainsFunc(t.live, func(j *job) bool { return !j.seenDone })
}

// busyUntil returns the time of the subject's last request, or by which it should have reacted to an edit since. It leaves
// out watches and Leases, which go on while a controller is idle.
func (r *runner) busyUntil(h *history.History) time.Duration {
	for _, e := range slices.Backward(h.Events) {
		if call := e.Request; call != nil && !call.IsWatch() && !call.IsForLease() && !h.IsHelper(call.Process) {
			return e.At
		} else if e.Edit != nil {
			return e.At + r.profile.ReactionTime
		}
	}
	return 0
}

// awaitTurn waits until no process is trying to become the leader.
func (r *runner) awaitTurn(ctx context.Context) error {
	_, err := poll.Until(ctx, poll.After(r.Timeouts.Served), func() (bool, error) {
		return r.isAnyDown() || !live.Ask(r.Recorder, (*model.State).AwaitsTurn), nil
	})
	return err
}
