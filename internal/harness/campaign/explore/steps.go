package explore

import (
	"github.com/kubechurn/kubechurn/internal/harness/campaign/fair"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// checkSteps returns an error for steps that are not a valid scenario, or that a correct subject could fail.
func checkSteps(steps []scenario.Step) error {
	if err := (&scenario.Scenario{Name: "candidate", Steps: steps}).Validate(); err != nil {
		return err
	}
	return fair.Check(steps)
}

// countRaces counts the changes of membership that no expectation waits for. The next change may overtake such a one,
// so what the subject sees depends on timing, and a failure may not reproduce.
func countRaces(steps []scenario.Step) int {
	count := 0
	unawaited := map[string]bool{}
	scenario.Walk(steps, func(step scenario.Step) {
		for _, namespace := range namespacesOf(step) {
			switch {
			case step.Expect != nil && step.Expect.Kept == nil:
				delete(unawaited, namespace)
			case step.Join != nil, step.Leave != nil, step.Delete != nil:
				if unawaited[namespace] {
					count++
				}
				unawaited[namespace] = true
			}
		}
		if step.Expect != nil && step.Expect.Fired != "" {
			// A fault that has fired shows that the subject has seen the join, so the next change does not race with
			// it. It still counts at the end if nothing else waits for it.
			for namespace := range unawaited {
				unawaited[namespace] = false
			}
		}
	})
	return count + len(unawaited)
}

// namespacesOf returns the namespaces that the step itself acts on, asks about or aims at.
func namespacesOf(step scenario.Step) []string {
	if aim := step.Aim(); aim != nil && aim.Namespace != "" {
		return []string{aim.Namespace}
	}
	return step.Namespaces()
}

func countSteps(steps []scenario.Step) (count int) {
	scenario.Walk(steps, func(scenario.Step) { count++ })
	return count
}
