package check

import (
	"fmt"
	"maps"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// metricLeak: series that name a former tenant are dropped by the release deadline.
func metricLeak(h *history.History) []result.Violation {
	var found findings
	h.Replay(func(s *history.State, e history.Event) {
		if e.Metrics == nil {
			return
		}
		for _, namespace := range slices.Sorted(maps.Keys(e.Metrics.Series)) {
			if t, _ := s.Tenant(namespace); t.Former && s.Now > s.ReleaseDeadline(namespace) {
				found.add(s, "", result.Violation{
					Check: result.MetricLeak, Process: e.Metrics.Process, Namespace: namespace,
					Message: fmt.Sprintf("%s still exports %d series for %s %s after it left",
						e.Metrics.Process, len(e.Metrics.Series[namespace]), namespace, brief(s.Now-t.LeftAt)),
					Evidence:    e.Metrics.Series[namespace],
					LikelyCause: "removal does not delete the tenant's label values.",
				})
			}
		}
	})
	return found.violations
}
