package check

import (
	"maps"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
)

// endings follows a replay, and knows the watches that the subject itself closed when their tenant left.
// A history shows a leave only once it is complete, so they are counted from the start of its step.
type endings struct {
	// open holds the watches that neither a fault nor the end of their process has touched.
	open map[int64]*history.Request
	// closedIn is keyed by namespace and process, and leftIn by namespace. Both hold the number of a step.
	closedIn map[[2]string]int
	leftIn   map[string]int
}

func newEndings() endings {
	return endings{map[int64]*history.Request{}, map[[2]string]int{}, map[string]int{}}
}

func (n endings) see(s *model.State, e history.Event) {
	switch {
	case e.Request != nil && e.Request.IsWatch():
		n.open[e.Request.ID] = e.Request
	case e.Fault != nil && (s.Fault(e.Fault.Name).Cuts || s.Fault(e.Fault.Name).Fails):
		delete(n.open, e.Fault.Request)
	case e.Process != nil && e.Process.EndsLife():
		maps.DeleteFunc(n.open, func(_ int64, r *history.Request) bool { return r.Process == e.Process.Name })
	case e.Closed != nil && n.open[e.Closed.Request] != nil:
		r := n.open[e.Closed.Request]
		n.closedIn[[2]string{r.Namespace, r.Process}] = s.Step.Number
		delete(n.open, r.ID)
	case e.Tenant != nil && (e.Tenant.Change == history.Left || e.Tenant.Change == history.Deleting):
		if t, _ := s.Tenant(e.Tenant.Namespace); t.Member {
			n.leftIn[e.Tenant.Namespace] = s.Step.Number
		}
	}
}

func (n endings) letGoOfAny(namespace, process string) bool {
	step, found := n.closedIn[[2]string{namespace, process}]
	return found && step >= n.leftIn[namespace]
}
