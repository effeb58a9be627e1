package launch

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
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
	replicas := g.Replicas(name)
	for _, p := range replicas {
		p.changing.Lock()
		defer p.changing.Unlock()
	}
	replicas = slices.DeleteFunc(replicas, func(p *Process) bool { return p.stopped })
	for _, p := range replicas {
		p.record(history.ProcessNews{What: history.Killed})
		p.life().tell()
		p.life().Kill()
		p.log.flush()
	}
	for _, p := range replicas {
		p.options.Died(p.Name)
	}
	for _, p := range replicas {
		p.startAgain()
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
		p.mu.Lock()
		l.hasCrashed = true
		p.mu.Unlock()
		p.options.Abort(ErrExited)
	}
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
		news.Excuse = history.Ask(p.options.Recorder, func(s *history.State) string { return s.ExcuseFor(p.Name) })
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

	_ = poll.Pass(l.told, pause)
	p.changing.Lock()
	defer p.changing.Unlock()
	if l.told.Err() == nil {
		p.startAgain()
	}
}
