package gather

import (
	"context"
	"fmt"

	"github.com/kubechurn/kubechurn/internal/harness/gather/observe"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/history/live"
	"github.com/kubechurn/kubechurn/internal/harness/session"
	"github.com/kubechurn/kubechurn/internal/harness/session/goruntime"
	"github.com/kubechurn/kubechurn/internal/harness/session/launch"
)

func goroutines(s *session.Session, listeners *listeners, known programs) gauge {
	return func(ctx context.Context, process *launch.Process, sample *history.Sample, _ bool) {
		var stacks []goruntime.StackCount
		var unread *history.Unread
		var err error
		switch {
		case process.InProcess != nil:
			stacks, err = process.InProcess.Owner.Goroutines()
		case process.Pprof == nil:
			unread = withoutPprof(known, process)
		default:
			program, _ := known.of(process)
			if stacks, err = observe.Goroutines(ctx, s.Prober.HTTP, *process.Pprof, program.Module); err == nil {
				unread = listeners.checkPprof(ctx, process)
			}
		}
		if err != nil {
			unread = &history.Unread{Cause: history.Failed, Why: fmt.Sprintf("the goroutines of %s could not be read: %v", process.Name, err)}
		}
		if unread != nil {
			markUnread(sample, history.GoroutineGauge, unread)
			return
		}
		sample.Goroutines = interned(s.Recorder, stacks)
	}
}

func withoutPprof(known programs, process *launch.Process) *history.Unread {
	switch program, unread := known.of(process); {
	case unread != nil:
		return notOffered(process.Name + " has no pprof in the subject file")
	case !program.IsGo:
		return inapplicable(process.Name + " is not a Go program")
	}
	return &history.Unread{Cause: history.Deferred, Why: process.Name + " has no pprof, so its goroutines are dumped when it ends"}
}

func interned(recorder *live.Recorder, stacks []goruntime.StackCount) (groups []history.Goroutines) {
	for _, s := range stacks {
		groups = append(groups, history.Goroutines{Stack: recorder.Intern(s.Stack), Count: s.Count})
	}
	return groups
}
