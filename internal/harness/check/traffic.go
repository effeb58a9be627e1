package check

import (
	"fmt"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// trafficAfterLeave: requests about a former tenant stop by the deadline.
func trafficAfterLeave(h *history.History) []result.Violation {
	var found findings
	h.Replay(func(s *history.State, e history.Event) {
		r := e.Request
		if r == nil || !s.AboutFormerTenant(r) || s.Now <= s.TrafficDeadline(r.Namespace) {
			return
		}
		t, _ := s.Tenant(r.Namespace)
		found.add(s, "", result.Violation{
			Check: result.TrafficAfterLeave, Process: r.Process, Namespace: r.Namespace,
			Message:     fmt.Sprintf("%s still sends requests about %s %s after it left", r.Process, r.Namespace, brief(s.Now-t.LeftAt)),
			Evidence:    []string{describeRequest(r)},
			LikelyCause: "a timer, a retry or a cache entry outlives the tenant.",
		})
	})
	return found.violations
}
