package launch

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/pod"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// Successor describes an instance that takes the place of another, in a rollout or an upgrade.
type Successor struct {
	// Of names the old instance. Name is the same, unless both are to run side by side.
	Of, Name string
	// Replica is the number from which it gets its ports.
	Replica   int
	Spec      subject.Process
	Access    Access
	Container *pod.Container
	// MustPassProbe means that it is ready only by its readiness probe, even while it stands by for a Lease.
	MustPassProbe bool
}

// FollowRelease has the variables of successors resolved as that release of the subject has them.
func (g *Group) FollowRelease(s *subject.Subject) { g.options.Subject = s }

// StartSuccessors starts them without waiting until they are ready. An old instance of the same name must be down.
func (g *Group) StartSuccessors(ctx context.Context, successors []Successor) error {
	var added []*Process
	for _, s := range successors {
		p, err := g.add(s)
		if err != nil {
			return fmt.Errorf("process %s: %w", s.Spec.Name, err)
		}
		if !s.Spec.IsInitContainer() {
			added = append(added, p)
		}
	}
	return g.startAndThen(ctx, added, func(*Process, context.Context) error { return nil })
}

func (g *Group) add(s Successor) (*Process, error) {
	g.options.Access[s.Name], g.options.Containers[s.Name] = s.Access, s.Container
	g.Mask(s.Access.Token)
	old := g.Instance(s.Name)
	if old != nil {
		if err := old.checkReturned(); err != nil {
			return nil, err
		}
		_ = old.stop() // It is down already.
		if old.sandbox != nil && !pod.IsIsolated(s.Spec) {
			g.ports.stopForwarding(maps.Keys(old.sandbox.in))
		}
	}
	g.dropInitContainer(s.Of)
	p, err := g.prepare(s.Spec, s.Name, s.Replica, old)
	if err != nil {
		return nil, err
	}
	p.mustPassProbe = s.MustPassProbe
	processes := slices.Clone(g.Processes())
	if at := slices.Index(processes, old); at >= 0 {
		processes[at] = p
	} else if s.Spec.IsInitContainer() {
		g.initContainers = append(g.initContainers, &initContainer{Process: p})
	} else {
		processes = append(processes, p)
	}
	g.processes.Store(&processes)
	return p, nil
}

func (g *Group) dropInitContainer(name string) {
	if at := slices.IndexFunc(g.initContainers, func(c *initContainer) bool { return c.Name == name }); at >= 0 {
		_ = g.initContainers[at].stop() // It has ended, and only its sandbox is left.
		g.initContainers = slices.Delete(g.initContainers, at, at+1)
	}
}

// Retire ends an instance beside which its successor runs, with SIGTERM and that long to exit. Whoever was told of its
// ports reaches the successor from then on.
func (g *Group) Retire(s Successor, grace time.Duration) error {
	old := g.Instance(s.Of)
	if old == nil {
		return nil // An init container has ended long since.
	}
	g.processes.Store(new(slices.DeleteFunc(slices.Clone(g.Processes()), func(p *Process) bool { return p == old })))
	g.retired = append(g.retired, old)
	keepDown([]*Process{old}, grace)
	old.record(history.ProcessNews{What: history.Replaced})
	_ = old.stop() // It is down already.
	return g.Instance(s.Name).sandbox.inherit(old.sandbox)
}

// AllThatRan returns the instances, with those that a successor of another name has replaced.
func (g *Group) AllThatRan() []*Process { return slices.Concat(g.retired, g.Processes()) }
