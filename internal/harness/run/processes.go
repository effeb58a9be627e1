package run

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/gather"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/history/live"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/session/launch"
	"github.com/kubechurn/kubechurn/internal/harness/session/pod"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// Restart kills processes and starts them again.
func (r *runner) Restart(ctx context.Context, target string) error {
	if err := r.beforeEnd(ctx); err != nil {
		return err
	}
	for _, name := range r.named(target) {
		r.Group.Restart(name)
	}
	return r.afterStart(ctx)
}

// Stop ends processes, with SIGKILL or gracefully, until a later step starts them.
func (r *runner) Stop(ctx context.Context, s *scenario.Stop) error {
	if err := r.beforeEnd(ctx); err != nil {
		return err
	}
	var grace time.Duration
	if s.Graceful {
		grace = r.Timeouts.Released
	}
	return forEach(ctx, r.named(s.Process), func(ctx context.Context, name string) error {
		r.Group.TakeDown(name, grace)
		return context.Cause(ctx)
	})
}

// Start starts the processes that a step has stopped.
func (r *runner) Start(ctx context.Context, target string) error {
	for _, name := range r.named(target) {
		r.Group.BringUp(name)
	}
	return r.afterStart(ctx)
}

// Rotate replaces the mounted token of each process that has one, and lets the old one expire after the overlap.
func (r *runner) Rotate(ctx context.Context, rotate *scenario.Rotate) error {
	for _, name := range r.named(rotate.Process) {
		if pod.IsIsolated(r.Group.Replicas(name)[0].Spec) {
			expire, err := r.RotateToken(ctx, name)
			if err != nil {
				return err
			}
			defer expire()
		}
	}
	return poll.Sleep(ctx, cmp.Or(rotate.Overlap, scenario.DefaultOverlap))
}

func (r *runner) named(target string) (names []string) {
	for _, process := range r.Subject.Processes {
		if target == scenario.AllProcesses && !process.Helper || target == process.Name {
			names = append(names, process.Name)
		}
	}
	return names
}

func (r *runner) isAnyDown() bool {
	return slices.ContainsFunc(r.Group.Processes(), (*launch.Process).IsDown)
}

func (r *runner) beforeEnd(ctx context.Context) error {
	// The process's leaks end with it, so they are judged now.
	if err := r.collect(ctx, gather.AtRest); err != nil {
		return err
	}
	// A fresh process would cover up for one that had seized up.
	if r.branches.Load() == 0 && r.activeFaults() == 0 && !r.cannotSee("") && live.Ask(r.Recorder, (*model.State).RestsOnSilence) {
		return r.proveAlive(ctx)
	}
	return nil
}

// afterStart does not wait under a fault, or while another process is down. Either may rightly keep one from being ready.
func (r *runner) afterStart(ctx context.Context) error {
	if ctx.Err() != nil || r.activeFaults() > 0 || r.isAnyDown() {
		return context.Cause(ctx)
	}
	if err := r.awaitReadyAgain(ctx); err != nil {
		return err
	}
	return r.finishChanges(ctx)
}

func (r *runner) awaitReadyAgain(ctx context.Context) error {
	for _, process := range r.Group.Processes() {
		if err := r.awaitReady(ctx, process, history.ReadyAgain); err != nil {
			return err
		}
	}
	return nil
}

// awaitReady records that outcome if the process does not get ready.
func (r *runner) awaitReady(ctx context.Context, process *launch.Process, of history.Awaited) error {
	start := time.Now()
	err := process.AwaitReady(ctx)
	// One that is ready only once it leads may first have to wait out its predecessor's lock.
	for expired := poll.After(r.Timeouts.Served); errors.Is(err, launch.ErrNotReady) && live.Ask(r.Recorder, (*model.State).AwaitsLock) && !expired(); {
		err = process.AwaitReady(ctx)
	}
	if errors.Is(err, launch.ErrNotReady) && !process.Helper {
		r.record(history.Outcome{Of: of, Process: process.Name, Want: "it ready", Saw: err.Error(), Waited: time.Since(start)})
		return errStopEarly
	}
	return err
}
