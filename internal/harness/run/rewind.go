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
	"github.com/kubechurn/kubechurn/internal/harness/session"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// Rewind runs the inner steps, and then restarts the subject onto an old view from the middle of them.
func (r *runner) Rewind(ctx context.Context, w *scenario.Rewind) error {
	match := scenario.Match{Resource: w.Resource}
	if w.Process != scenario.AllProcesses {
		match.Process = w.Process
	}
	mark, err := r.runMarked(ctx, match, w.Steps)
	if err != nil {
		return err
	}
	if err := r.Stop(ctx, &scenario.Stop{Process: w.Process}); err != nil {
		return err
	}
	defer r.changes.Add(1)
	view := r.Proxy.OpenOldView(fmt.Sprintf("old view %d", r.gaps.Add(1)), match, mark.Revision)
	defer view.Close()
	if err := r.Start(ctx, w.Process); err != nil {
		return err
	}
	toAct := min(time.Second+2*r.profile.ReactionTime, r.Timeouts.Released)
	// A successor may fill some caches at once, and the others only when it leads. It acts on none before that.
	since, isOverdue := time.Now(), poll.After(r.Timeouts.Served)
	if _, err := poll.Until(ctx, func() bool { return time.Since(since) > r.Timeouts.Ready }, func() (bool, error) {
		if live.Ask(r.Recorder, (*model.State).AwaitsTurn) && !isOverdue() {
			since = time.Now()
		}
		shownAt := view.LastShown()
		return !shownAt.IsZero() && min(time.Since(shownAt), time.Since(since)) > toAct, nil
	}); err != nil {
		return err
	}
	if view.LastShown().IsZero() {
		return notApplicable("the subject sent no list from version 0, the only one that may be old")
	}
	// What it deleted catches up last. Otherwise it would see the successors, with their UIDs, before their cause.
	view.CatchUp(func(read *history.Request) bool {
		return !slices.ContainsFunc(mark.Deletes, func(deleted *history.Request) bool {
			return deleted.GroupResource() == read.GroupResource() && (read.Namespace == "" || read.Namespace == deleted.Namespace)
		})
	})
	if w.Resource != "" {
		toAct = 0
	}
	if err := poll.Sleep(ctx, toAct); err != nil {
		return err
	}
	view.Close()
	return r.afterStart(ctx)
}

// CleansUpNothing is why a generic scenario with a rewind does not apply to a subject.
const CleansUpNothing = "the subject cleans up nothing there that an old view could make it clean up again"

// runMarked runs the steps, and notes the moment at which the subject began its clean-up. If it made none, that is
// the moment after the first step. For the view of one resource, it is the moment before the steps, unless they take
// something away.
func (r *runner) runMarked(ctx context.Context, match scenario.Match, steps []scenario.Step) (*session.CleanUp, error) {
	takesAway := false
	scenario.Walk(steps, func(step scenario.Step) {
		takesAway = takesAway || step.Withdraw != nil || step.Leave != nil || step.Delete != nil || step.Remove != nil
	})
	if match.Resource != "" && !takesAway {
		before, err := r.Prober.Objects.Revision(ctx)
		if err != nil {
			return nil, err
		}
		return &session.CleanUp{Revision: before}, r.runSteps(ctx, steps)
	}
	stop := r.TrackCleanUp(scenario.Match{Process: match.Process})
	defer stop()
	if err := r.runSteps(ctx, steps[:1]); err != nil {
		return nil, err
	}
	afterFirst, err := r.Prober.Objects.Revision(ctx)
	if err != nil {
		return nil, err
	}
	err = r.runSteps(ctx, steps[1:])
	mark := stop()
	if err == nil && mark.Revision == 0 && r.options.Generic {
		return nil, notApplicable(CleansUpNothing)
	}
	mark.Revision = cmp.Or(mark.Revision, afterFirst)
	return mark, err
}

func notApplicable(why string) error { return &halt{history.Halt{Cause: history.Unfit, Detail: why}} }
