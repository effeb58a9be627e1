package explore

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// cause is a failure that has been shrunk and reported.
type cause struct {
	plan string
	// file is its shrunk scenario, in the report's folder.
	file       string
	violations []result.Violation
	trigger    []string
}

func causeOf(f *failure) cause {
	return cause{plan: f.scenario.Name, violations: f.result.Violations, trigger: triggerOf(f.scenario.Steps, f.violation.Namespace)}
}

// explains reports whether a violation has this cause: the same process failed the same check, and the cause's steps
// occur in order among the given ones.
func (c cause) explains(steps []scenario.Step, v result.Violation) bool {
	rest := c.trigger
	for _, event := range triggerOf(steps, v.Namespace) {
		if len(rest) > 0 && rest[0] == event {
			rest = rest[1:]
		}
	}
	return hasLike(c.violations, v) && len(rest) == 0
}

// triggerOf lists what the steps do to a namespace, in general terms. It names no resource, since one defect shows on
// many, and it counts a deletion as a leave.
func triggerOf(steps []scenario.Step, namespace string) (events []string) {
	for _, step := range steps {
		switch concerned := namespacesOf(step); {
		case step.Repeat != nil:
			events = append(events, slices.Repeat(triggerOf(step.Repeat.Steps, namespace), step.Repeat.Times)...)
		case step.Parallel != nil:
			events = append(events, triggerOf(slices.Concat(step.Parallel...), namespace)...)
		case step.Gap != nil:
			events = append(append(events, gap().Family), triggerOf(step.Gap.Steps, namespace)...)
		case step.Stranger != nil:
			events = append(append(events, string(step.Stranger.Does)), triggerOf(step.Stranger.Steps, namespace)...)
		case step.Depose != nil, step.Rewind != nil, step.Rollout != nil, step.Upgrade != nil, step.Delete != nil && step.Delete.Steps != nil:
			key, _, _ := strings.Cut(step.String(), " ")
			events = append(append(events, key), triggerOf(step.Inner()[0], namespace)...)
		case step.Fault != nil:
			reads := slices.Contains(step.Fault.Match.Verbs, "list") || slices.Contains(step.Fault.Match.Verbs, "get")
			events = append(events, fmt.Sprint(step.Fault.Effect().Family, reads))
		case step.Restart != "", step.Stop != nil:
			events = append(events, "restart")
		case step.InstallCRDs != "":
			events = append(events, "install")
		case namespace != "" && !slices.Contains(concerned, namespace):
		case step.Pods != nil:
			events = append(events, string(step.Pods.Become))
		case step.Assemble != nil:
			events = append(events, "assemble")
		case step.Dismantle != nil:
			events = append(events, "dismantle")
		case step.Update != nil:
			events = append(events, "update")
		case step.Damage != nil:
			events = append(events, "damage")
		case step.Withdraw != nil:
			events = append(events, "withdraw")
		case step.Namesake != nil:
			events = append(events, "namesake")
		case step.Join != nil:
			events = append(events, "join")
		case step.Leave != nil, step.Delete != nil:
			events = append(events, "leave")
		}
	}
	return events
}

// firstUnexplained returns a violation that no known cause explains or, failing that, the cause of the first one.
func firstUnexplained(causes []cause, steps []scenario.Step, violations []result.Violation) (*result.Violation, *cause) {
	var known *cause
	for i, v := range violations {
		at := slices.IndexFunc(causes, func(c cause) bool { return c.explains(steps, v) })
		if at < 0 {
			return &violations[i], nil
		}
		if known == nil {
			known = &causes[at]
		}
	}
	return nil, known
}
