package trial

import (
	"fmt"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// misfit says why the scenario cannot test this subject, if that is plain before it runs.
func (t trial) misfit() (reason string) {
	s, sc := t.subject, t.scenario
	if sc.Subject != "" && sc.Subject != s.Name {
		return fmt.Sprintf("it is written for the subject %q", sc.Subject)
	}
	deleted := map[string]bool{}
	scenario.Walk(sc.Steps, func(step scenario.Step) {
		if step.Delete != nil {
			for _, namespace := range step.Delete.Namespaces {
				deleted[namespace] = true
			}
		}
		needsOutsider := step.Leave != nil ||
			step.Expect != nil && slices.ContainsFunc(step.Expect.Released, func(namespace string) bool { return !deleted[namespace] })
		switch {
		case reason != "":
		case needsOutsider && s.Tenant.Join.Everyone():
			reason = "every namespace is a tenant of this subject, so none can exist without being one"
		case !t.options.Generic || t.options.Learned || step.Aim() == nil || t.profile.Sends(*step.Aim()):
		case step.Fault != nil:
			reason = fmt.Sprintf("the subject never sends the traffic at which fault %q aims", step.Fault.Name)
		default:
			reason = "the subject never sends the traffic at which the gap aims"
		}
	})
	return reason
}
