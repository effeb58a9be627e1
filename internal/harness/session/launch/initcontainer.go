package launch

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubechurn/kubechurn/internal/harness/history/live"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/threshold"
)

// initContainer is a process that runs to its end before the others of its Pod start. As in a cluster, it does not run
// again when one of those is restarted.
type initContainer struct {
	*Process
	once sync.Once
	err  error
}

// runInitContainers runs those of the process's Pod that come before it, in the workload's order.
func (g *Group) runInitContainers(ctx context.Context, p *Process) error {
	if p.Spec.Workload == nil {
		return nil
	}
	declared := p.Spec.Workload.Template.Spec.InitContainers
	if own := slices.IndexFunc(declared, func(c corev1.Container) bool { return c.Name == p.Spec.Workload.Container.Name }); own >= 0 {
		declared = declared[:own]
	}
	for _, next := range declared {
		for _, c := range g.initContainers {
			if c.Spec.Container != next.Name || !c.Container.SharesPodWith(p.Container) {
				continue
			}
			if c.once.Do(func() { c.err = c.runUntilDone(ctx) }); c.err != nil {
				return fmt.Errorf("init container %s %w", c.Name, c.err)
			}
		}
	}
	return nil
}

// runUntilDone runs it again after a failure that a fault may have caused, as a kubelet would.
func (c *initContainer) runUntilDone(ctx context.Context) error {
	for expired := poll.After(c.options.ReadyWithin); ; {
		hits := live.Ask(c.options.Recorder, (*model.State).Hits)
		err := c.run(ctx)
		if err == nil || hits == live.Ask(c.options.Recorder, (*model.State).Hits) || expired() || poll.Sleep(ctx, threshold.FirstRestartPause) != nil {
			return err
		}
	}
}

func (c *initContainer) run(ctx context.Context) error {
	if err := c.Container.Await(ctx, c.options.ReadyWithin); err != nil {
		return fmt.Errorf("cannot start: %w", err)
	}
	c.log.noteStart()
	running, err := c.spawn()
	if err != nil {
		return fmt.Errorf("cannot start: %w", err)
	}
	defer running.Kill()
	ctx, cancel := context.WithTimeoutCause(ctx, c.options.ReadyWithin, fmt.Errorf("still runs after %s", c.options.ReadyWithin))
	defer cancel()
	select {
	case <-ctx.Done():
		err = context.Cause(ctx)
	case <-running.Done():
		if running.Status() == "exit status 0" {
			return nil
		}
		err = fmt.Errorf("exited (%s)", running.Status())
	}
	c.log.flush()
	return fmt.Errorf("%w%s", err, strings.Join(append([]string{""}, c.LogTail()...), "\n    "))
}
