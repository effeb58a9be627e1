package run

import (
	"fmt"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// reasonToSkip says why the scenario cannot test this subject, if that is plain before it runs.
func reasonToSkip(s *subject.Subject, sc *scenario.Scenario, profile *Profile, options Options) (reason string) {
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
		case options.Generic && step.Fault != nil && !profile.sends(step.Fault.Match):
			reason = fmt.Sprintf("the subject never sends the traffic at which fault %q aims", step.Fault.Name)
		case options.Generic && step.Gap != nil && !profile.sends(step.Gap.Match):
			reason = "the subject never sends the traffic at which the gap aims"
		}
	})
	return reason
}

func (p *Profile) sends(match scenario.Match) bool {
	if match.Namespace != "" {
		match.Namespace = preflightNamespace
	}
	return slices.ContainsFunc(p.requests, func(r *history.Request) bool { return match.Matches(r) })
}
