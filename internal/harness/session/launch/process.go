package launch

import (
	"context"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/pod"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

const stopGrace = 5 * time.Second

// handle controls one start of a child process, or one call of an in-process function.
type handle interface {
	Done() <-chan struct{}
	Status() string
	Stop(grace time.Duration) (forced bool)
	Kill()
	PIDs() []int
}

// Process is one instance: a replica of one of the subject's processes, through all its restarts.
type Process struct {
	Name string
	// Helper means that the process is not under test.
	Helper         bool
	Pprof, Metrics *subject.Endpoint
	// InProcess is nil for a child process.
	InProcess *InProcess
	Spec      subject.Process
	// Container is nil unless the process runs as a Pod. sandbox is nil unless that Pod has its own Linux namespaces.
	Container *pod.Container
	sandbox   *sandbox

	options Options
	replica int
	// mustPassProbe is as in Successor.
	mustPassProbe bool
	detectsRaces  bool
	readyURL      *subject.Endpoint
	probes        pod.Probes
	log           *processLog
	spawn         func() (handle, error)

	// changing is held while the process starts, restarts or stops.
	changing sync.Mutex
	stopped  bool
	// isDown is set from the step that stops the process until the step that starts it.
	isDown atomic.Bool
	// backOff is the pause before the process is started again after an excused exit.
	backOff  time.Duration
	mu       sync.Mutex
	current  *incarnation
	monitors sync.WaitGroup
}

// incarnation is one run of a Process, from a start to the next exit.
type incarnation struct {
	handle
	// stopRequested ends when the harness stops or kills the process. Its exit is then not a crash.
	stopRequested context.Context
	requestStop   context.CancelFunc
	// running ends then too, or when the process exits by itself.
	running     context.Context
	startedAt   time.Time
	isReady     bool
	whyNotReady string
	health      *health
	// crash says how the process ended, if it crashed.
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
	p.log.noteStart()
	started, err := p.spawn()
	if err != nil {
		return fmt.Errorf("process %s cannot start: %w", p.Name, err)
	}
	l := &incarnation{handle: started, startedAt: time.Now(), whyNotReady: "it has opened no watch", health: &health{}}
	l.stopRequested, l.requestStop = context.WithCancel(context.Background())
	running, exited := context.WithCancel(l.stopRequested)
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

func (p *Process) checkReturned() error {
	l := p.incarnation()
	if p.InProcess == nil || l.handle == nil {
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
		defer p.sandbox.disconnect()
	}
	if p.InProcess != nil {
		defer p.InProcess.close()
	}
	l := p.incarnation()
	if p.stopped || l.handle == nil || p.IsDown() {
		p.stopped = true
		return nil
	}
	p.stopped = true
	p.record(history.ProcessNews{What: history.Stopping})
	l.requestStop()
	forced := l.Stop(stopGrace)
	switch {
	case forced && p.InProcess != nil:
		return fmt.Errorf("%s did not return when its context ended", p.Name)
	case forced:
		return fmt.Errorf("%s ignored SIGTERM for %s and was killed", p.Name, stopGrace)
	}
	return nil
}

// Dial connects to a port on which the process listens.
func (p *Process) Dial(ctx context.Context, port int) (net.Conn, error) {
	if p.sandbox == nil {
		return dialHost(ctx, port)
	}
	return p.sandbox.dial(ctx, port)
}

// ForwardsPort reports whether the harness forwards that port of the host into the process's Pod.
func (p *Process) ForwardsPort(port int) bool {
	return p.sandbox != nil && p.sandbox.in[port].port != 0
}

// RunContext returns a context that ends with the current incarnation.
func (p *Process) RunContext() context.Context { return p.incarnation().running }

// PIDs returns the process and its descendants.
func (p *Process) PIDs() []int { return p.incarnation().PIDs() }

// Output returns what the process has printed. The middle of a very long output is left out.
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

// FlushLog records a panic or a race now, even if more of its lines may still come.
func (p *Process) FlushLog() { p.log.flushReport() }

func (p *Process) incarnation() incarnation {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.current == nil {
		return incarnation{}
	}
	return *p.current
}

func (p *Process) record(news history.ProcessNews) {
	news.Name = p.Name
	p.options.Recorder.Record(history.Event{Process: &news})
}

// HasStarted reports whether the process has ever run.
func (p *Process) HasStarted() bool { return p.incarnation().handle != nil }
