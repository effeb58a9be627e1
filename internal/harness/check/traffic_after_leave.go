package check

import (
	"fmt"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// TrafficAfterLeave is violated when requests about a former tenant go on past the deadline.
const TrafficAfterLeave = "traffic-after-leave"

func (registry) TrafficAfterLeave() Check {
	return Check{
		ID: TrafficAfterLeave, whyNotChecked: "no former tenant was watched for requests while the subject could hear", judge: judgeLateTraffic,
		waitUntil: func(w *Wait, reading history.Event) time.Duration {
			if o := reading.Outcome; o != nil && o.Of == history.TrafficEnded {
				return w.state.TrafficDecidedAt(o.Namespace)
			}
			return 0
		},
	}
}

func judgeLateTraffic(h *history.History, j *judgement) {
	j.markCheckedIf(hasValidSilence(h, history.TrafficEnded, h.Limits.Quiet))
	model.Replay(h, func(s *model.State, e history.Event) {
		r := e.Request
		if r == nil || !s.AboutFormerTenant(r) || s.Now <= s.TrafficDeadline(r.Namespace) {
			return
		}
		t, _ := s.Tenant(r.Namespace)
		j.report(s, result.Violation{
			Identity: result.Identity{Resource: r.FullResource(), Trigger: readOrWrite(r)},
			Process:  r.Process, Namespace: r.Namespace,
			Message:  fmt.Sprintf("%s still sends requests about %s %s after it left", r.Process, r.Namespace, rounded(s.Now-t.LeftAt)),
			Evidence: []string{r.Action()},
		})
	})
}
