// Package launch runs the processes of a subject for one scenario: it starts, restarts and stops them, waits until
// they are ready, and records what becomes of them.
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
	// Namespace is that of its ServiceAccount, if it has one.
	Namespace string
	// Serve has the proxy accept the instance's connections from a listener in its Pod.
	Serve func(net.Listener)
}

// Port is that of the URL.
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
	// Containers has one for each instance that is a Pod.
	Containers map[string]*pod.Container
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

// ErrExited is the cause when a process exits by itself, and without an excuse.
var ErrExited = errors.New("the subject exited")

// Group is the processes of a subject, with an entry for each replica.
type Group struct {
	Processes []*Process

	options Options
	ports   *ports
	tempDir string
	// certDir fills its folder when a process first asks for it.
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
	for _, spec := range options.Subject.Processes {
		for i, name := range spec.Instances() {
			process, err := g.prepare(spec, name, i+1)
			if err != nil {
				_ = g.Stop() // None has started.
				return nil, fmt.Errorf("process %s: %w", spec.Name, err)
			}
			g.Processes = append(g.Processes, process)
		}
	}
	return g, nil
}

// Lookup resolves the variables of probes and steps. A port that each replica has for itself is the leader's.
func (g *Group) Lookup(name string) (string, bool) { return g.lookup(name, g.leaderOf) }

// lookup asks replicaOf which replica of a port's listener is meant.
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

// port returns the host's port for a variable, as one replica listens on it.
func (g *Group) port(variable string, replica int) (int, error) {
	for _, p := range g.options.Subject.Processes {
		if fixed := p.PodPort(variable); fixed != 0 && !pod.IsIsolated(p) {
			return fixed, nil
		}
	}
	return g.ports.named(history.InstanceName(variable, replica))
}

// leaderOf returns the first replica that holds a Lease, or else the first of all.
func (g *Group) leaderOf(process string) int {
	return live.Ask(g.options.Recorder, func(s *model.State) int {
		return 1 + max(0, slices.IndexFunc(g.Replicas(process), func(p *Process) bool { return s.Leads(p.Name) }))
	})
}

// Start starts every process that has not been started, and waits until all are ready.
func (g *Group) Start(ctx context.Context) error { return start(ctx, g.Processes) }

// StartHelpers is Start for the helpers alone.
func (g *Group) StartHelpers(ctx context.Context) error {
	return start(ctx, slices.DeleteFunc(slices.Clone(g.Processes), func(p *Process) bool { return !p.Helper }))
}

func start(ctx context.Context, processes []*Process) error {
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
			// A Pod may have to wait for an object that another process makes.
			if !process.HasStarted() {
				if err := process.Container.Await(ctx, process.options.ReadyWithin); err != nil {
					return fmt.Errorf("process %s cannot start: %w", process.Name, err)
				}
				if err := process.Start(); err != nil {
					return err
				}
			}
			return process.AwaitReady(ctx)
		})
	}
	return waits.Wait()
}

// UnderTest returns the processes that are no helpers.
func (g *Group) UnderTest() []*Process {
	return slices.DeleteFunc(slices.Clone(g.Processes), func(p *Process) bool { return p.Helper })
}

// StillRunning reports a function that was told to return and still runs, beside which no other copy may start.
// A nil Group has none.
func (g *Group) StillRunning() error {
	if g == nil {
		return nil
	}
	for _, process := range g.Processes {
		if err := process.lingering(); err != nil {
			return err
		}
	}
	return nil
}

// Replicas returns the instances of a process, or the one instance of that name.
func (g *Group) Replicas(name string) []*Process {
	return slices.DeleteFunc(slices.Clone(g.Processes), func(p *Process) bool { return p.Name != name && history.ProcessOf(p.Name) != name })
}

// Mask keeps a further token out of the logs.
func (g *Group) Mask(token string) {
	for _, p := range g.Processes {
		p.log.mask(token)
	}
}

// Stop ends every process for good. Its error lists those that had to be forced, and is no failure.
func (g *Group) Stop() error {
	forced := make([]error, len(g.Processes))
	var stops sync.WaitGroup
	for i, process := range g.Processes {
		stops.Go(func() { forced[i] = process.stop() })
	}
	stops.Wait()
	g.ports.release()
	return errors.Join(forced...)
}
