package launch

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/history/live"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/session/pod"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

const stopGrace = 5 * time.Second

// ErrNotReady is wrapped by the error for a process that runs but is not ready in time.
var ErrNotReady = errors.New("not ready")

// instance is one run of a process.
type instance interface {
	Done() <-chan struct{}
	Status() string
	Stop(grace time.Duration) (forced bool)
	Kill()
	PIDs() []int
}

// Process is one replica of a process of the subject, through all its restarts.
type Process struct {
	Name string
	// Helper is not under test.
	Helper         bool
	Pprof, Metrics *subject.Endpoint
	// InProcess is nil for a child process.
	InProcess *InProcess
	Spec      subject.Process
	// Container is nil unless it is a Pod, and sandbox unless that has namespaces of its own.
	Container *pod.Container
	sandbox   *sandbox

	options      Options
	detectsRaces bool
	readyURL     *subject.Endpoint
	probes       pod.Probes
	log          *processLog
	spawn        func() (instance, error)

	// changing is held while the process starts, restarts or stops.
	changing sync.Mutex
	stopped  bool
	// isDown is set from when a step ends it until one starts it.
	isDown atomic.Bool
	// backOff is the pause before it is started again after an exit.
	backOff  time.Duration
	mu       sync.Mutex
	current  *life
	monitors sync.WaitGroup
}

// life is an instance and what is known of its readiness.
type life struct {
	instance
	// told ends when the harness ends the instance, whose exit is then no crash.
	told context.Context
	tell context.CancelFunc
	// running also ends when it exits.
	running   context.Context
	startedAt time.Time
	isReady   bool
	obstacle  string
	health    *health
	// crash says how it ended, if that was a crash.
	crash string
}

// Start starts the process without waiting until it is ready.
func (p *Process) Start() error {
	p.changing.Lock()
	defer p.changing.Unlock()
	return p.start()
}

func (p *Process) start() error {
	p.record(history.ProcessNews{What: history.Started, DetectsRaces: p.detectsRaces})
	p.isDown.Store(false)
	p.log.beginLife()
	started, err := p.spawn()
	if err != nil {
		return fmt.Errorf("process %s cannot start: %w", p.Name, err)
	}
	l := &life{instance: started, startedAt: time.Now(), obstacle: "it has opened no watch", health: &health{}}
	l.told, l.tell = context.WithCancel(context.Background())
	running, exited := context.WithCancel(l.told)
	l.running = running
	p.mu.Lock()
	p.current = l
	p.mu.Unlock()
	p.monitors.Go(func() { p.monitorExit(l, exited) })
	p.monitors.Go(func() { p.monitorReadiness(l) })
	p.monitors.Go(func() { p.monitorService(l) })
	p.monitors.Go(func() { p.monitorLiveness(l) })
	return nil
}

func (p *Process) lingering() error {
	l := p.life()
	if p.InProcess == nil || l.instance == nil {
		return nil
	}
	select {
	case <-l.Done():
		return nil
	default:
		return fmt.Errorf("%s did not return when its context ended, so no other copy of it can be started", p.Name)
	}
}

func (p *Process) stop() error {
	defer p.log.flush()
	defer p.monitors.Wait()
	p.changing.Lock()
	defer p.changing.Unlock()
	if p.sandbox != nil {
		defer p.sandbox.close()
	}
	if p.InProcess != nil {
		defer p.InProcess.close()
	}
	l := p.life()
	if p.stopped || l.instance == nil {
		p.stopped = true
		return nil
	}
	p.stopped = true
	p.record(history.ProcessNews{What: history.Stopping})
	l.tell()
	forced := l.Stop(stopGrace)
	switch {
	case forced && p.InProcess != nil:
		return fmt.Errorf("%s did not return when its context ended", p.Name)
	case forced:
		return fmt.Errorf("%s ignored SIGTERM for %s and was killed", p.Name, stopGrace)
	}
	return nil
}

// checkReady returns what keeps the running instance from counting as ready. A standby has done all that it will.
func (p *Process) checkReady(ctx context.Context, h *health) error {
	isWatching := live.Ask(p.options.Recorder, func(s *model.State) bool { return s.Process(p.Name).Watching })
	switch {
	case p.Spec.ReadyAtOnce, live.Ask(p.options.Recorder, func(s *model.State) bool { return s.HasStoodBy(p.Name) }):
		return nil
	case p.readyURL != nil:
		return p.options.HTTP.Probe(ctx, *p.readyURL, p.options.ProbeAgent)
	case p.probes.Readiness == nil && !isWatching:
		return errors.New("it has opened no watch")
	}
	return p.checkProbes(ctx, h)
}

func (p *Process) monitorReadiness(l *life) {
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
			l.obstacle = err.Error()
		}
		return l.isReady, nil
	})
}

// AwaitReady waits, for the time allowed, until the process is ready.
func (p *Process) AwaitReady(ctx context.Context) error {
	timeout := p.options.ReadyWithin
	ready, err := poll.Until(ctx, poll.After(timeout), func() (bool, error) { return p.IsReady(), nil })
	switch l := p.life(); {
	case l.crash != "":
		return fmt.Errorf("process %s %s", p.Name, l.crash)
	case err == nil && !ready:
		return fmt.Errorf("process %s is %w after %s: %s", p.Name, ErrNotReady, timeout, l.obstacle)
	}
	return err
}

// IsReady reports whether the running instance has become ready.
func (p *Process) IsReady() bool {
	l := p.life()
	return l.isReady && l.running.Err() == nil
}

// Dial connects to a port on which the process listens.
func (p *Process) Dial(ctx context.Context, port int) (net.Conn, error) {
	if p.sandbox == nil {
		return dialHost(ctx, port)
	}
	return p.sandbox.dial(ctx, port)
}

// ForwardsPort reports whether the harness passes a port of the host on into the process's Pod.
func (p *Process) ForwardsPort(port int) bool { return p.sandbox != nil && p.sandbox.in[port] != 0 }

// Life returns a context that ends when the running instance does.
func (p *Process) Life() context.Context { return p.life().running }

// PIDs returns the process and its descendants.
func (p *Process) PIDs() []int { return p.life().PIDs() }

// Output returns what the process has printed, with the middle cut out of a flood.
func (p *Process) Output() []byte {
	text, _ := p.log.kept()
	return text
}

// OutputTimes returns when each line of Output was read.
func (p *Process) OutputTimes() []time.Duration {
	_, times := p.log.kept()
	return times
}

// LogTail returns the last lines that the process printed since it last started.
func (p *Process) LogTail() []string { return p.log.lastLines() }

// FlushLog records a panic or a race whose excerpt is still being read.
func (p *Process) FlushLog() { p.log.flushFinding() }

func (p *Process) life() life {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.current == nil {
		return life{}
	}
	return *p.current
}

func (p *Process) record(news history.ProcessNews) {
	news.Name = p.Name
	p.options.Recorder.Record(history.Event{Process: &news})
}

// HasStarted reports whether the process has ever run.
func (p *Process) HasStarted() bool { return p.life().instance != nil }
