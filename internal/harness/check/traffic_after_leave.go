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

var trafficAfterLeaveHelp = help{
	promise: "Requests about a former tenant stop.",
	judged: []string{
		"It is a violation if a request in a former tenant's namespace arrives after the release deadline. The time " +
			"starts again when the harness writes there or to a shared input, after a restart, and after a cluster-wide " +
			"fault.",
		"A released step, and the scenario, end once the subject has been silent for timeouts.quiet. If requests were " +
			"still coming in late, the harness waits up to three times as long as the latest one took to come. That holds for " +
			"a deleted tenant too. After one long wait, later steps leave the waiting to the end of the scenario.",
	},
	excused: []string{
		"Writes of Events, and requests for the Namespace object.",
	},
	checkedWhen: "A former tenant was watched for requests, in a silence that counts.",
	findings:    "Resource, and whether the request reads or writes.",
	cannotSee: []string{
		"A poller whose first request after the leave comes later than that silence. Set \"for\" on the released step.",
		"Work on cached data, which sends no request.",
	},
	fix:   "Tie timers and retries to the tenant's context, and drop its queue and cache entries.",
	rules: []section{releaseDeadlineRule, silenceRule, pausesRule},
}

func (registry) TrafficAfterLeave() Check {
	return Check{
		ID: TrafficAfterLeave, help: trafficAfterLeaveHelp, whyNotChecked: "no former tenant was watched for requests while the subject was getting events", judge: judgeLateTraffic,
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
