package launch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/history/live"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/threshold"
)

// Restart kills the named instance, or all replicas of the named process, and starts them again. It does not wait until
// they are ready. If a start fails, the group is aborted.
func (g *Group) Restart(name string) { change(g.Replicas(name), restart) }

// RestartInstance is Restart for just that instance, even if it has the name of its process and a successor runs beside it.
func (g *Group) RestartInstance(name string) {
	if p := g.Instance(name); p != nil {
		change([]*Process{p}, restart)
	}
}

func restart(replicas []*Process) {
	takeDown(replicas, 0)
	for _, p := range replicas {
		p.startAgain()
	}
}

// TakeDown stops the named instances until BringUp. If grace is not zero, they get SIGTERM and that long to exit.
func (g *Group) TakeDown(name string, grace time.Duration) { keepDown(g.Replicas(name), grace) }

func keepDown(replicas []*Process, grace time.Duration) {
	change(replicas, func(replicas []*Process) {
		takeDown(replicas, grace)
		for _, p := range replicas {
			p.isDown.Store(true)
		}
	})
}

// BringUp starts those of the named instances that are down. It does not wait until they are ready.
func (g *Group) BringUp(name string) {
	change(g.Replicas(name), func(replicas []*Process) {
		for _, p := range replicas {
			if p.IsDown() {
				p.startAgain()
			}
		}
	})
}

// IsDown reports whether TakeDown has stopped the process and it has not been started since.
func (p *Process) IsDown() bool { return p.isDown.Load() }

func change(replicas []*Process, do func(replicas []*Process)) {
	for _, p := range replicas {
		p.changing.Lock()
		defer p.changing.Unlock()
	}
	do(slices.DeleteFunc(replicas, func(p *Process) bool { return p.stopped }))
}

// takeDown ends the replicas. It frees their Leases only once all are gone, or a standby among them would take over.
func takeDown(replicas []*Process, grace time.Duration) {
	replicas = slices.DeleteFunc(slices.Clone(replicas), (*Process).IsDown)
	var ending sync.WaitGroup
	for _, p := range replicas {
		ending.Go(func() { p.end(grace) })
	}
	ending.Wait()
	for _, p := range replicas {
		p.options.Died(p.Name)
	}
}

func (p *Process) end(grace time.Duration) {
	defer p.log.flush()
	l := p.incarnation()
	if grace == 0 {
		p.record(history.ProcessNews{What: history.Killed})
		l.requestStop()
		l.Kill()
		return
	}
	p.log.flush()
	p.record(history.ProcessNews{What: history.Terminated})
	if l.requestStop(); l.Stop(grace) {
		p.options.Recorder.Record(history.Event{Note: fmt.Sprintf("%s ignored SIGTERM for %s and was killed", p.Name, grace)})
	}
}

func (p *Process) startAgain() {
	err := p.checkReturned()
	if err == nil {
		err = p.start()
	}
	if err != nil {
		p.stopped = true
		p.options.Abort(err)
	}
}

func (p *Process) monitorExit(l *incarnation, exited context.CancelFunc) {
	select {
	case <-l.stopRequested.Done():
	case <-l.Done():
	}
	if exited(); l.stopRequested.Err() != nil {
		return
	}
	switch news := p.recordExit(l); {
	case news == nil:
	case news.Excuse != "":
		p.restartAfterBackOff(l)
	default:
		p.crash(l, fmt.Sprintf("exited (%s)", l.Status()))
	}
}

// crash aborts the scenario because the process ended without an excuse.
func (p *Process) crash(l *incarnation, how string) {
	p.mu.Lock()
	l.crash = how
	p.mu.Unlock()
	p.options.Abort(ErrExited)
}

// recordExit records an exit, with its excuse if it has one. It returns nil if the harness asked for the exit. It holds
// the lock, so that no restart comes between the exit and its record.
func (p *Process) recordExit(l *incarnation) *history.ProcessNews {
	p.changing.Lock()
	defer p.changing.Unlock()
	if l.stopRequested.Err() != nil {
		return nil
	}
	p.log.flush()
	news := history.ProcessNews{What: history.Exited, Detail: l.Status(), Excerpt: p.LogTail()}
	// A death by signal is never the process's own choice, so it has no excuse.
	if !strings.HasPrefix(news.Detail, "signal") {
		cause := p.log.uncaught()
		news.Exception, news.Frame = cause.Exception, cause.Frame
		news.Excuse = live.Ask(p.options.Recorder, func(s *model.State) string {
			if p.Container != nil && news.Detail == "exit status 0" && !s.Process(p.Name).HasServed() && !s.IsBeyondExcuse(p.Name) {
				return cmp.Or(s.ExcuseFor(p.Name), p.Container.Excuse())
			}
			return s.ExcuseFor(p.Name)
		})
	}
	p.record(news)
	return &news
}

// restartAfterBackOff starts the process again after a pause, unless the harness restarts or stops it first.
func (p *Process) restartAfterBackOff(l *incarnation) {
	p.changing.Lock()
	if time.Since(l.startedAt) > threshold.LongestRestartPause {
		p.backOff = 0
	}
	p.backOff = min(max(2*p.backOff, threshold.FirstRestartPause), threshold.LongestRestartPause)
	pause := p.backOff
	if l.stopRequested.Err() == nil {
		// Kill any children that it left running, since they may hold its ports.
		l.Kill()
		p.options.Died(p.Name)
	}
	p.changing.Unlock()

	_ = poll.Sleep(l.stopRequested, pause)
	p.changing.Lock()
	defer p.changing.Unlock()
	if l.stopRequested.Err() == nil {
		p.startAgain()
	}
}
