package check

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// StateDiverged is violated when, after faults, a tenant has other objects than without them, or had to make one again.
const StateDiverged = "state-diverged"

func (registry) StateDiverged() Check {
	return Check{
		ID: StateDiverged, whyNotChecked: "it is compared only after a lost response or a kill", judge: judgeEndState,
		waitUntil: func(w *Wait, reading history.Event) time.Duration {
			if reading.Census == nil {
				return 0
			}
			if _, differences := compare(reading.Census, w.history.Baseline); differences == nil {
				return 0
			}
			return w.began + w.history.Limits.Released
		},
	}
}

// isUnconfirmed reports whether the end state differs from that of the only fault-free run, which may be chance.
func isUnconfirmed(h *history.History) bool {
	return len(h.FaultFreeStates) == 1 && Diverges(h)
}

// Diverges reports whether the end state differs in something on which all the fault-free runs agree.
func Diverges(h *history.History) bool {
	return slices.ContainsFunc(h.Events, func(e history.Event) bool {
		if e.Census == nil {
			return false
		}
		_, differences := compare(e.Census, h.Baseline)
		return differences != nil
	})
}

func judgeEndState(h *history.History, j *judgement) {
	unconfirmed := isUnconfirmed(h)
	model.Replay(h, func(s *model.State, e history.Event) {
		switch {
		case e.Fault != nil && e.Fault.MayCommit && (unconfirmed || len(h.FaultFreeStates) == 0):
			j.whyNotChecked = "the scenario does not run to its end without its faults"
		case e.Fault != nil && e.Fault.MayCommit:
			j.whyNotChecked = "no member ended with objects on which the runs without faults agree"
		case e.Census != nil && !unconfirmed:
			compared, differences := compare(e.Census, h.Baseline)
			j.markCheckedIf(compared)
			for _, d := range differences {
				d.Object, d.Field = withoutTenants(s, d.Object), withoutTenants(s, d.Field)
				j.report(s, result.Violation{
					Namespace: e.Census.Namespace, Identity: d.Identity, Evidence: []string{d.text},
					Message: fmt.Sprintf("%s ends with other objects than it does without faults", cmp.Or(e.Census.Namespace, "the cluster outside the tenants")),
				})
			}
		}
	})
}
