package launch

import (
	"context"
	"errors"
	"fmt"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/history/live"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
)

// ErrNotReady is wrapped by the error for a process that runs but is not ready in time.
var ErrNotReady = errors.New("not ready")

// checkReady returns the reason why the process is not ready yet, or nil. A standby that waits for a Lease counts as
// ready, since it will do nothing more.
func (p *Process) checkReady(ctx context.Context, h *health) error {
	isWatching := live.Ask(p.options.Recorder, func(s *model.State) bool { return s.Process(p.Name).Watching })
	switch {
	case p.mustPassProbe:
	case p.Spec.ReadyAtOnce, live.Ask(p.options.Recorder, func(s *model.State) bool { return s.HasStoodBy(p.Name) }):
		return nil
	case p.readyURL != nil:
		return p.options.HTTP.Probe(ctx, *p.readyURL, p.options.ProbeAgent)
	case p.probes.Readiness == nil && !isWatching:
		return errors.New("it has opened no watch")
	}
	return p.checkProbes(ctx, h)
}

func (p *Process) monitorReadiness(l *incarnation) {
	_, _ = poll.Until(l.running, poll.Never, func() (bool, error) {
		err := p.checkReady(l.running, l.health)
		if l.running.Err() != nil {
			return false, nil
		}
		if err == nil {
			p.record(history.ProcessNews{What: history.Ready})
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		if l.isReady = err == nil; err != nil {
			l.whyNotReady = err.Error()
		}
		return l.isReady, nil
	})
}

// AwaitReady waits until the process is ready, for at most Options.ReadyWithin.
func (p *Process) AwaitReady(ctx context.Context) error {
	timeout := p.options.ReadyWithin
	ready, err := poll.Until(ctx, poll.After(timeout), func() (bool, error) { return p.IsReady(), nil })
	switch l := p.incarnation(); {
	case l.crash != "":
		return fmt.Errorf("process %s %s", p.Name, l.crash)
	case err == nil && !ready:
		return fmt.Errorf("process %s is %w after %s: %s", p.Name, ErrNotReady, timeout, l.whyNotReady)
	}
	return err
}

// IsReady reports whether the process is running, and has become ready since its latest start.
func (p *Process) IsReady() bool {
	l := p.incarnation()
	return l.isReady && l.running.Err() == nil
}
