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
	_, err := r.awaitQuietSince(ctx, 0)
	return err
}

// awaitReaction lets the subject finish with what has just happened. It waits in full only once for a subject that is
// never quiet, such as one that polls.
func (r *runner) awaitReaction(ctx context.Context) error {
	const wait = "reaction"
	if r.hasTimedOut(wait) {
		return poll.Sleep(ctx, r.Timeouts.Quiet+r.profile.ReactionTime)
	}
	isQuiet, err := r.awaitQuietSince(ctx, r.Recorder.Now())
	if !isQuiet {
		r.markTimedOut(wait)
	}
	return err
}

func (r *runner) awaitQuietSince(ctx context.Context, since time.Duration) (bool, error) {
	return poll.Until(ctx, poll.After(r.Timeouts.Released), func() (bool, error) {
		return live.AskOfHistory(r.Recorder, func(h *history.History, s *model.State) bool {
			return s.Now-max(since, r.busyUntil(h)) >= r.Timeouts.Quiet
		}), nil
	})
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
