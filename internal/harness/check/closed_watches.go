package check

import (
	"maps"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
)

// closedWatches tracks which processes closed a watch on a tenant when it left. The history records a leave only once
// it is complete, so a watch counts if it was closed at any time from the start of the leave's step.
type closedWatches struct {
	// open holds the watches that neither a fault nor the end of their process has touched.
	open map[int64]*history.Request
	// closedIn is keyed by namespace and process, and leftIn by namespace. Both hold the number of a step.
	closedIn map[[2]string]int
	leftIn   map[string]int
}

func newClosedWatches() closedWatches {
	return closedWatches{map[int64]*history.Request{}, map[[2]string]int{}, map[string]int{}}
}

func (c closedWatches) see(s *model.State, e history.Event) {
	switch {
	case e.Request != nil && e.Request.IsWatch():
		c.open[e.Request.ID] = e.Request
	case e.Fault != nil && (s.Fault(e.Fault.Name).Cuts || s.Fault(e.Fault.Name).Fails):
		delete(c.open, e.Fault.Request)
	case e.Process != nil && e.Process.EndsLife():
		maps.DeleteFunc(c.open, func(_ int64, r *history.Request) bool { return r.Process == e.Process.Name })
	case e.Closed != nil && c.open[e.Closed.Request] != nil:
		r := c.open[e.Closed.Request]
		c.closedIn[[2]string{r.Namespace, r.Process}] = s.Step.Number
		delete(c.open, r.ID)
	case e.Tenant != nil && (e.Tenant.Change == history.Left || e.Tenant.Change == history.Deleting):
		if t, _ := s.Tenant(e.Tenant.Namespace); t.Member {
			c.leftIn[e.Tenant.Namespace] = s.Step.Number
		}
	}
}

// closedAnyAfterLeave reports whether the process has closed some watch on the namespace since that last left.
func (c closedWatches) closedAnyAfterLeave(namespace, process string) bool {
	step, found := c.closedIn[[2]string{namespace, process}]
	return found && step >= c.leftIn[namespace]
}
