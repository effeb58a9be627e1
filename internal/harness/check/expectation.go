package check

import (
	"fmt"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// Expectation is violated when a scenario's own expectation of an object or a URL does not hold.
const Expectation = "expectation"

func (registry) Expectation() Check {
	return Check{ID: Expectation, whyNotChecked: "no step expected an object or a URL", judge: func(h *history.History, j *judgement) {
		eachOutcome(h, func(s *model.State, o *history.Outcome, _ *triggerLog) {
			if j.markCheckedIf(true); !o.Met {
				v := result.Violation{Message: fmt.Sprintf("expected %s, which did not hold after %s", o.Want, rounded(o.Waited))}
				v.Identity.Object = withoutTenants(s, o.Object)
				if o.Absent {
					v.Identity.Trigger = "expected absent"
				}
				if o.Held {
					v.Identity.Trigger = triggerOf(v.Identity.Trigger, "did not last")
				}
				j.reportUnmet(s, o, v, o.Want)
			}
		}, history.ScenarioCondition)
	}}
}
