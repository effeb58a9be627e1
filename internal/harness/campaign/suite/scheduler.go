package suite

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kubechurn/kubechurn/internal/harness/campaign/trial"
	"github.com/kubechurn/kubechurn/internal/harness/plane/cluster"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
)

const lookEvery = 100 * time.Millisecond

// worker is a control plane, as far as the scheduler needs to know it.
type worker interface {
	IsWaiting() bool
	IsStarved() bool
	Stop() error
}

// scheduler hands out tasks in order. It keeps `busy` workers busy, and starts more while some of them only wait.
// A starved scenario is as quiet as a waiting one, so while any is starved it starts neither a worker nor a task.
type scheduler[W worker] struct {
	tasks, busy int
	// isFixed keeps that many busy even if they are starved.
	isFixed bool
	// hasRoom reports whether another worker fits beside that many. It is asked only for workers beyond the first
	// `busy`.
	hasRoom func(workers int) bool
	start   func(context.Context) (W, error)
	// do returns whether further tasks are wanted.
	do func(ctx context.Context, w W, task int) (goOn bool, err error)

	mu   sync.Mutex
	next int
	// active holds the worker of each running task. free counts the workers without a task, including those that are
	// starting.
	active        map[int]W
	workers, free int
	// isFull is set once an extra worker could not start. The run can do without it.
	isFull bool
}

func onEnvironments(options cluster.Options) *scheduler[*trial.Environment] {
	return &scheduler[*trial.Environment]{start: func(ctx context.Context) (*trial.Environment, error) { return trial.StartWith(ctx, options) }}
}

// run returns when every worker has stopped. The first error ends the others' context.
func (s *scheduler[W]) run(ctx context.Context) error {
	s.active = map[int]W{}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		for {
			number, isOver := s.nextWorker()
			switch {
			case isOver:
				return nil
			case number > 0:
				group.Go(func() error { return s.runWorker(ctx, number > s.busy) })
			default:
				if err := poll.Sleep(ctx, lookEvery); err != nil {
					return err
				}
			}
		}
	})
	return group.Wait()
}

// nextWorker returns the number of a worker to start now, or 0 if none is needed. isOver means that all tasks are
// handed out.
func (s *scheduler[W]) nextWorker() (number int, isOver bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if left := s.tasks - s.next; s.free >= left || s.countBusy()+s.free >= s.busy || s.isOverloaded() || s.workers >= s.busy && (s.isFull || !s.hasRoom(s.workers)) {
		return 0, left == 0
	}
	s.workers, s.free = s.workers+1, s.free+1
	return s.workers, false
}

func (s *scheduler[W]) countBusy() (n int) {
	for _, w := range s.active {
		if !w.IsWaiting() {
			n++
		}
	}
	return n
}

func (s *scheduler[W]) isOverloaded() bool {
	return !s.isFixed && slices.ContainsFunc(slices.Collect(maps.Values(s.active)), W.IsStarved)
}

func (s *scheduler[W]) runWorker(ctx context.Context, isExtra bool) (err error) {
	w, err := s.start(ctx)
	if err != nil && isExtra {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.isFull, s.workers, s.free = true, s.workers-1, s.free-1
		return nil
	}
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, w.Stop()) }()
	for {
		task, isOver := s.take(w)
		if isOver {
			return nil
		}
		if task < 0 {
			err = poll.Sleep(ctx, lookEvery)
		} else {
			var goOn bool
			goOn, err = s.do(ctx, w, task)
			s.finish(task, goOn)
		}
		if err != nil {
			return err
		}
	}
}

// take gives the worker the next task. It returns -1 while enough other workers are busy, or one is starved.
func (s *scheduler[W]) take(w W) (task int, isOver bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next == s.tasks || s.countBusy() >= s.busy || s.isOverloaded() {
		return -1, s.next == s.tasks
	}
	task = s.next
	s.active[task], s.next, s.free = w, task+1, s.free-1
	return task, false
}

func (s *scheduler[W]) finish(task int, goOn bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.active, task)
	if s.free++; !goOn {
		s.next = s.tasks
	}
}
