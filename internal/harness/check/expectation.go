package check

import (
	"fmt"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/threshold"
)

// Expectation is violated when a scenario's own expectation of an object or a URL does not hold.
const Expectation = "expectation"

var expectationHelp = help{
	promise: "A scenario's own object, absent or http expectation holds.",
	judged: []string{
		"The harness polls for the step's \"within\", and then throughout its \"for\". By default \"within\" is " +
			"timeouts.served, or timeouts.released for absent.",
		"Objects match as subsets. Each wanted list element must match some element, and scalars compare as text. " +
			"Messages never show a Secret's values.",
		"An absent expectation that could not fail makes the scenario inconclusive. That is so if its namespace has never " +
			"existed, or if its kind does not store a field that it names.",
	},
	excused: []string{
		"Nothing. The scenario says what must hold.",
	},
	checkedWhen: "A step expected an object or a URL.",
	findings: "Object or URL, and field. It also matters whether it was expected absent, and whether it held at first and did " +
		"not last.",
	cannotSee: []string{
		fmt.Sprintf("A state that comes and goes between two looks, which are up to %v apart.", threshold.LongestPollPause),
		"A misspelt name or value in an absent expectation.",
	},
	fix:   "Start from the evidence, which names the first field that differs.",
	rules: []section{silenceRule, pausesRule},
}

func (registry) Expectation() Check {
	return Check{ID: Expectation, help: expectationHelp, whyNotChecked: "no step expected an object or a URL", judge: func(h *history.History, j *judgement) {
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
