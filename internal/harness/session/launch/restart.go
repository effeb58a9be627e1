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
)

// A kubelet's back-off, scaled down.
const (
	firstBackOff   = 250 * time.Millisecond
	longestBackOff = 8 * time.Second
)

// Restart kills the instances that have this name or process, and then starts them again. It does not wait until they
// are ready. If that fails, the group is aborted.
func (g *Group) Restart(name string) {
	g.change(name, func(replicas []*Process) {
		takeDown(replicas, 0)
		for _, p := range replicas {
			p.startAgain()
		}
	})
}

// TakeDown ends those instances until BringUp. With a grace, they are first sent SIGTERM.
func (g *Group) TakeDown(name string, grace time.Duration) {
	g.change(name, func(replicas []*Process) {
		takeDown(replicas, grace)
		for _, p := range replicas {
			p.isDown.Store(true)
		}
	})
}

// BringUp starts those that are down. It does not wait until they are ready.
func (g *Group) BringUp(name string) {
	g.change(name, func(replicas []*Process) {
		for _, p := range replicas {
			if p.IsDown() {
				p.startAgain()
			}
		}
	})
}

// IsDown reports whether it was taken down and has not been started since.
func (p *Process) IsDown() bool { return p.isDown.Load() }

func (g *Group) change(name string, do func(replicas []*Process)) {
	replicas := g.Replicas(name)
	for _, p := range replicas {
		p.changing.Lock()
		defer p.changing.Unlock()
	}
	do(slices.DeleteFunc(replicas, func(p *Process) bool { return p.stopped }))
}

// takeDown frees no Lease before all are gone, or a standby would take it.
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
	l := p.life()
	if grace == 0 {
		p.record(history.ProcessNews{What: history.Killed})
		l.tell()
		l.Kill()
		return
	}
	p.log.flush()
	p.record(history.ProcessNews{What: history.Terminated})
	if l.tell(); l.Stop(grace) {
		p.options.Recorder.Record(history.Event{Note: fmt.Sprintf("%s ignored SIGTERM for %s and was killed", p.Name, grace)})
	}
}

func (p *Process) startAgain() {
	err := p.lingering()
	if err == nil {
		err = p.start()
	}
	if err != nil {
		p.stopped = true
		p.options.Abort(err)
	}
}

func (p *Process) monitorExit(l *life, exited context.CancelFunc) {
	select {
	case <-l.told.Done():
	case <-l.Done():
	}
	if exited(); l.told.Err() != nil {
		return
	}
	switch news := p.recordExit(l); {
	case news == nil:
	case news.Excuse != "":
		p.revive(l)
	default:
		p.crash(l, fmt.Sprintf("exited (%s)", l.Status()))
	}
}

// crash ends the scenario over an end that has no excuse.
func (p *Process) crash(l *life, how string) {
	p.mu.Lock()
	l.crash = how
	p.mu.Unlock()
	p.options.Abort(ErrExited)
}

// recordExit returns nil for an end that the harness asked for. No restart can come between the exit and its record.
func (p *Process) recordExit(l *life) *history.ProcessNews {
	p.changing.Lock()
	defer p.changing.Unlock()
	if l.told.Err() != nil {
		return nil
	}
	p.log.flush()
	news := history.ProcessNews{What: history.Exited, Detail: l.Status(), Excerpt: p.LogTail()}
	// Nothing chooses to die of a signal.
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

// revive starts the process again after a back-off, unless a restart or the end of the session comes first.
func (p *Process) revive(l *life) {
	p.changing.Lock()
	if time.Since(l.startedAt) > longestBackOff {
		p.backOff = 0
	}
	p.backOff = min(max(2*p.backOff, firstBackOff), longestBackOff)
	pause := p.backOff
	if l.told.Err() == nil {
		// What it left running may hold its ports.
		l.Kill()
		p.options.Died(p.Name)
	}
	p.changing.Unlock()

	_ = poll.Sleep(l.told, pause)
	p.changing.Lock()
	defer p.changing.Unlock()
	if l.told.Err() == nil {
		p.startAgain()
	}
}
