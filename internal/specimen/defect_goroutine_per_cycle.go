package specimen

import (
	"context"
	"runtime/pprof"
	"time"
)

// goroutinePerCycle reports each tenant's backlog from a labelled goroutine that only the end of the process stops.
func goroutinePerCycle(c *controller) {
	c.afterJoin(func(t *tenant) {
		pprof.Do(c.ctx, pprof.Labels("tenant", t.name), func(context.Context) { go c.reportBacklog(t) })
	})
}

func (c *controller) reportBacklog(t *tenant) {
	for pause(c.ctx, time.Minute) {
		c.log.Info("backlog", "namespace", t.name, "length", t.queue.Len())
	}
}
