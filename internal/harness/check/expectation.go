package check

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// Expectation is violated when a scenario's own expectation of an object or a URL does not hold.
const Expectation = "expectation"

var port = regexp.MustCompile(`:\d+`)

func (list) Expectation() Check {
	return Check{ID: Expectation, lacks: "no step expected an object or a URL", judge: func(h *history.History, j *judgement) {
		eachOutcome(h, func(s *history.State, o *history.Outcome) {
			if j.weighIf(true); !o.Met {
				v := result.Violation{Message: fmt.Sprintf("expected %s, which did not hold after %s", o.Want, brief(o.Waited))}
				j.addUnmet(s, o, strings.Join(steadyWords(s, port.ReplaceAllString(o.Want, "")), " "), v, o.Want)
			}
		}, history.ScenarioCondition)
	}}
}
