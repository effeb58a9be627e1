package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/history/live"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/session/pod"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// health is what the container's probes have shown since the latest start.
type health struct {
	hasStartedUp atomic.Bool
	// answered holds each probe whose port has ever accepted a connection.
	answered sync.Map

	mu sync.Mutex
	// inService is nil while a Service would not route to the process. leaveService cancels it.
	inService    context.Context
	leaveService context.CancelFunc
}

func (p *Process) send(ctx context.Context, h *health, probe *pod.Probe) error {
	err := probe.Send(ctx, p.Dial, p.options.ProbeAgent)
	if !errors.Is(err, syscall.ECONNREFUSED) {
		h.answered.Store(probe, true)
	}
	return err
}

// mayLackProbes reports whether the subject file runs the process differently from its container, in which case it may
// not serve the container's probes at all.
func mayLackProbes(p subject.Process) bool {
	return p.Args != nil || p.Func != nil || p.Ready != nil || p.ReadyAtOnce
}

// HasReadinessProbe reports whether the process is certain to serve that of its container.
func HasReadinessProbe(p subject.Process) bool {
	return pod.ProbesOf(p).Readiness != nil && !mayLackProbes(p)
}

// checkStartup sends the startup probe and returns its failure. Once the probe has passed, it returns nil.
func (p *Process) checkStartup(ctx context.Context, h *health) error {
	if p.probes.Startup == nil || h.hasStartedUp.Load() {
		return nil
	}
	err := p.send(ctx, h, p.probes.Startup)
	if err == nil {
		h.hasStartedUp.Store(true)
	}
	return err
}

// checkProbes returns the reason why a kubelet would not call the container ready, or nil.
func (p *Process) checkProbes(ctx context.Context, h *health) error {
	if err := p.checkStartup(ctx, h); err != nil && !p.isProbeAbsent(h, p.probes.Startup) {
		return fmt.Errorf("its startup probe fails: %w", err)
	}
	if p.probes.Readiness != nil {
		if err := p.send(ctx, h, p.probes.Readiness); err != nil {
			return fmt.Errorf("its readiness probe fails: %w", err)
		}
	}
	return nil
}

func (p *Process) isProbeAbsent(h *health, probe *pod.Probe) bool {
	_, hasAnswered := h.answered.Load(probe)
	return !hasAnswered && mayLackProbes(p.Spec)
}

// checkInService is like checkProbes, but also accepts the subject file's `ready` in place of the probes.
func (p *Process) checkInService(ctx context.Context, h *health) error {
	if p.Spec.ReadyAtOnce {
		return nil
	}
	err := p.checkProbes(ctx, h)
	if err != nil && p.readyURL != nil {
		return p.options.HTTP.Probe(ctx, *p.readyURL, p.options.ProbeAgent)
	}
	return err
}

// InService returns nil if a Service would not route to the process now. Otherwise it returns a context that ends when
// the process fails its readiness probe. A container without probes is in service as soon as it runs.
func (p *Process) InService(ctx context.Context) context.Context {
	l := p.incarnation()
	if l.handle == nil || l.running.Err() != nil {
		return nil
	}
	// Probe now, so that a process which has just started need not wait for the probe's next period.
	if l.health.service() == nil && p.checkInService(ctx, l.health) == nil {
		l.health.setInService(true)
	}
	return l.health.service()
}

func (h *health) service() context.Context {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.inService
}

func (h *health) setInService(is bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case is && h.inService == nil:
		h.inService, h.leaveService = context.WithCancel(context.Background())
	case !is && h.inService != nil:
		h.leaveService()
		h.inService = nil
	}
}

// monitorService takes the process out of service whenever its readiness probe reaches its failure threshold.
func (p *Process) monitorService(l *incarnation) {
	check := func() error {
		if l.health.service() == nil {
			return nil
		}
		return p.checkInService(l.running, l.health)
	}
	for p.probes.Readiness != nil && p.probes.Readiness.AwaitFailure(l.running, check) != nil {
		l.health.setInService(false)
	}
}

// monitorLiveness applies the startup probe and then the liveness probe. A process may take as long to start as the
// subject's ready timeout says, whatever its probes allow, since this machine may be slower than a node.
func (p *Process) monitorLiveness(l *incarnation) {
	if startup := p.probes.Startup; startup != nil {
		var failure error
		_, _ = poll.Until(l.running, poll.After(max(startup.Allowance(), p.options.ReadyWithin)), func() (bool, error) {
			failure = p.checkStartup(l.running, l.health)
			return failure == nil, nil
		})
		if failure != nil {
			p.killFor(l, startup, failure, "")
		}
	}
	liveness := p.probes.Liveness
	if liveness == nil || poll.Sleep(l.running, liveness.InitialDelay()-time.Since(l.startedAt)) != nil {
		return
	}
	// Keep the excuse from the first failure, since it may no longer apply by the last one.
	var excuse string
	hasPassed := l.health.hasStartedUp.Load()
	failure := liveness.AwaitFailure(l.running, func() error {
		err := p.send(l.running, l.health, liveness)
		if err == nil {
			hasPassed, excuse = true, ""
			return nil
		}
		if !hasPassed && !p.hasServed() && time.Since(l.startedAt) < p.options.ReadyWithin {
			return nil
		}
		excuse = cmp.Or(excuse, p.excuse())
		return err
	})
	if failure != nil {
		p.killFor(l, liveness, failure, excuse)
	}
}

func (p *Process) hasServed() bool {
	return live.Ask(p.options.Recorder, func(s *model.State) bool { return s.Process(p.Name).HasServed() })
}

func (p *Process) excuse() string {
	return live.Ask(p.options.Recorder, func(s *model.State) string { return s.ExcuseFor(p.Name) })
}

// exitNotice is how long the report of an exit may take.
const exitNotice = time.Second

// killFor kills the process for a failed probe, as a kubelet would. Failing a probe is a way of asking for a restart,
// so whatever would excuse an exit excuses it too. Without an excuse it counts as a crash.
func (p *Process) killFor(l *incarnation, probe *pod.Probe, failure error, excuse string) {
	// A process that exits closes its sockets before its exit is reported. The exit is then judged, and not the probe.
	_ = poll.Sleep(l.running, exitNotice)
	p.changing.Lock()
	defer p.changing.Unlock()
	note := func(format string, args ...any) {
		p.options.Recorder.Record(history.Event{Note: fmt.Sprintf(format, args...)})
	}
	switch excuse = cmp.Or(excuse, p.excuse()); {
	case l.running.Err() != nil:
	case p.isProbeAbsent(l.health, probe):
		note("the %s probe of %s was not applied: as the subject file runs it, nothing listens on that port", probe.Kind, p.Name)
	case excuse != "":
		note("%s failed its %s probe and was started again, as a kubelet would start it: %s", p.Name, probe.Kind, excuse)
		p.end(stopGrace)
		p.options.Died(p.Name)
		p.startAgain()
	default:
		p.log.flush()
		p.record(history.ProcessNews{What: history.Exited, FailedProbe: probe.Kind, Detail: failure.Error(), Excerpt: p.LogTail()})
		l.requestStop()
		l.Kill()
		p.crash(l, fmt.Sprintf("was killed for failing its %s probe (%v)", probe.Kind, failure))
	}
}
