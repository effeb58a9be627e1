package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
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
	if _, err := poll.Until(ctx, poll.After(r.Timeouts.Ready), func() (bool, error) {
		shownAt := view.LastShown()
		return !shownAt.IsZero() && time.Since(shownAt) > toAct, nil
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
	if len(mark.Deletes) == 0 {
		toAct = 0
	}
	if err := poll.Sleep(ctx, toAct); err != nil {
		return err
	}
	view.Close()
	return r.afterStart(ctx)
}

// runMarked runs the steps, and notes the moment at which the subject began its clean-up. If it made none, that is
// the moment after the first step. For the view of one resource, it is the moment before the steps.
func (r *runner) runMarked(ctx context.Context, match scenario.Match, steps []scenario.Step) (*session.CleanUp, error) {
	if match.Resource != "" {
		before, err := r.Prober.Objects.Revision(ctx)
		if err != nil {
			return nil, err
		}
		return &session.CleanUp{Revision: before}, r.runSteps(ctx, steps)
	}
	stop := r.TrackCleanUp(match)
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
		return nil, notApplicable("the subject cleans up nothing there that an old view could make it clean up again")
	}
	mark.Revision = cmp.Or(mark.Revision, afterFirst)
	return mark, err
}

func notApplicable(why string) error { return &halt{history.Halt{Cause: history.Unfit, Detail: why}} }
