// Package launch runs the processes of a subject for one scenario: it starts, restarts and stops them, waits until they
// are ready, and records what happens to them. An instance is one replica of a process, and an incarnation is one run
// of an instance, from a start to the next exit.
package launch

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/history/live"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/plane/certificate"
	"github.com/kubechurn/kubechurn/internal/harness/session/endpoint"
	"github.com/kubechurn/kubechurn/internal/harness/session/pod"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/spec/vars"
)

// Access is how one process reaches the API server.
type Access struct {
	URL   string
	CA    []byte
	Token string
	// Namespace is the namespace of the process's ServiceAccount, if it has one.
	Namespace string
	// Serve makes the proxy accept the instance's connections from a listener inside its Pod.
	Serve func(net.Listener)
}

// Port returns the port of the URL.
func (a Access) Port() int {
	port, _ := strconv.Atoi(a.URL[strings.LastIndexByte(a.URL, ':')+1:])
	return port
}

// Options say what to run and where.
type Options struct {
	Subject *subject.Subject
	// ReadyWithin is how long a process has to become ready.
	ReadyWithin time.Duration
	Access      map[string]Access
	// Containers has an entry for each instance that runs as a Pod.
	Containers map[string]*pod.Container
	Cluster    ClusterNetwork
	Recorder   *live.Recorder
	HTTP       *endpoint.Client
	// ProbeAgent is the User-Agent of probes.
	ProbeAgent string
	// TraceAncestors has Go programs record who started each goroutine, which slows them a little.
	TraceAncestors bool
	// Dir is an empty folder that the caller removes.
	Dir string
	// Abort is called when the group cannot go on: with ErrExited, or because a process cannot be started again.
	Abort func(cause error)
	// Died is called once an instance is gone, and before it starts again.
	Died func(instance string)
}

// ErrExited is the cause of an abort when a process has crashed: it exited by itself, and nothing excuses that.
var ErrExited = errors.New("the subject exited")

// Group is the processes of a subject, with an entry for each replica.
type Group struct {
	// processes is replaced as a whole, and never changed. retired holds those that a rollout has taken out of it.
	processes atomic.Pointer[[]*Process]
	retired   []*Process

	// initContainers are not among the Processes, since each runs only once.
	initContainers []*initContainer
	options        Options
	ports          *ports
	tempDir        string
	// certDir returns the folder for $(CERT_DIR). It writes the certificates on the first call.
	certDir func() (string, error)
}

// Prepare expands the commands and writes the kubeconfigs. It starts nothing.
func Prepare(options Options) (*Group, error) {
	g := &Group{options: options, ports: &ports{}, tempDir: filepath.Join(options.Dir, "home")}
	g.certDir = sync.OnceValues(func() (string, error) {
		dir := filepath.Join(options.Dir, "certificates")
		return dir, certificate.Write(dir)
	})
	if err := os.Mkdir(g.tempDir, 0o700); err != nil {
		return nil, err
	}
	g.processes.Store(&[]*Process{})
	for _, spec := range options.Subject.Processes {
		for i, name := range spec.Instances() {
			process, err := g.prepare(spec, name, i+1, nil)
			if err != nil {
				_ = g.Stop() // None has started.
				return nil, fmt.Errorf("process %s: %w", spec.Name, err)
			}
			if spec.IsInitContainer() {
				g.initContainers = append(g.initContainers, &initContainer{Process: process})
			} else {
				g.processes.Store(new(append(g.Processes(), process)))
			}
		}
	}
	return g, nil
}

// Processes returns the instances. The caller must not change the list.
func (g *Group) Processes() []*Process { return *g.processes.Load() }

// Instance returns the one of that name, or nil.
func (g *Group) Instance(name string) *Process {
	processes := g.Processes()
	if at := slices.IndexFunc(processes, func(p *Process) bool { return p.Name == name }); at >= 0 {
		return processes[at]
	}
	return nil
}

// Lookup resolves a variable in a probe or a step. Where each replica has its own port, it returns the leader's.
func (g *Group) Lookup(name string) (string, bool) { return g.lookup(name, g.leaderOf) }

// lookup resolves a variable. For a port, replicaOf chooses among the replicas of the process that listens on it.
func (g *Group) lookup(name string, replicaOf func(process string) int) (string, bool) {
	if strings.HasPrefix(name, vars.Port) {
		number, err := g.port(name, replicaOf(g.options.Subject.ListenerOf(name)))
		return strconv.Itoa(number), err == nil
	}
	if name == vars.TmpDir {
		return g.tempDir, true
	}
	return vars.LookupEnv(name)
}

// port returns the host's port for a variable such as PORT_HTTP, for one replica.
func (g *Group) port(variable string, replica int) (int, error) {
	for _, p := range g.options.Subject.Processes {
		if fixed := p.PodPort(variable); fixed != 0 && !pod.IsIsolated(p) {
			return fixed, nil
		}
	}
	return g.ports.named(history.InstanceName(variable, replica))
}

// leaderOf returns the number of the first replica that holds a Lease, or else of the first.
func (g *Group) leaderOf(process string) int {
	replicas := g.Replicas(process)
	if len(replicas) == 0 {
		return 1
	}
	return live.Ask(g.options.Recorder, func(s *model.State) int {
		return replicas[max(0, slices.IndexFunc(replicas, func(p *Process) bool { return s.Leads(p.Name) }))].replica
	})
}

// Start starts every process that has not been started, and waits until all are ready.
func (g *Group) Start(ctx context.Context) error { return g.start(ctx, g.Processes()) }

// StartHelpers is like Start, but starts only the helpers.
func (g *Group) StartHelpers(ctx context.Context) error {
	return g.start(ctx, slices.DeleteFunc(slices.Clone(g.Processes()), func(p *Process) bool { return !p.Helper }))
}

func (g *Group) start(ctx context.Context, processes []*Process) error {
	return g.startAndThen(ctx, processes, (*Process).AwaitReady)
}

func (g *Group) startAndThen(ctx context.Context, processes []*Process, then func(*Process, context.Context) error) error {
	for _, process := range processes {
		if process.HasStarted() || process.Container != nil {
			continue
		}
		if err := process.Start(); err != nil {
			return err
		}
	}
	waits, ctx := errgroup.WithContext(ctx)
	for _, process := range processes {
		waits.Go(func() error {
			// A Pod may need a Secret or a ConfigMap that another process creates.
			if !process.HasStarted() {
				if err := g.runInitContainers(ctx, process); err != nil {
					return err
				}
				if err := process.Container.Await(ctx, process.options.ReadyWithin); err != nil {
					return fmt.Errorf("process %s cannot start: %w", process.Name, err)
				}
				if err := process.Start(); err != nil {
					return err
				}
			}
			return then(process, ctx)
		})
	}
	return waits.Wait()
}

// UnderTest returns the processes that are not helpers.
func (g *Group) UnderTest() []*Process {
	return slices.DeleteFunc(slices.Clone(g.Processes()), func(p *Process) bool { return p.Helper })
}

// StillRunning returns an error if an in-process subject has not returned although it was told to. No other copy of it
// may start until it has. The Group may be nil.
func (g *Group) StillRunning() error {
	if g == nil {
		return nil
	}
	for _, process := range g.Processes() {
		if err := process.checkReturned(); err != nil {
			return err
		}
	}
	return nil
}

// Replicas returns the instances of a process, or the one instance of that name.
func (g *Group) Replicas(name string) []*Process {
	return slices.DeleteFunc(slices.Clone(g.Processes()), func(p *Process) bool { return p.Name != name && history.ProcessOf(p.Name) != name })
}

// Mask adds a token to those that are masked in the logs.
func (g *Group) Mask(token string) {
	for _, p := range g.Processes() {
		p.log.mask(token)
	}
}

// Stop ends every process for good. Its error only lists those that had to be killed, and does not mean that stopping
// failed.
func (g *Group) Stop() error {
	forced := make([]error, len(g.Processes()))
	var stops sync.WaitGroup
	for i, process := range g.Processes() {
		stops.Go(func() { forced[i] = process.stop() })
	}
	stops.Wait()
	for _, c := range g.initContainers {
		_ = c.stop() // It has ended, and only its sandbox is left.
	}
	g.ports.release()
	return errors.Join(forced...)
}
