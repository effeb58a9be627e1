package trial

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/run"
	"github.com/kubechurn/kubechurn/internal/harness/session/pod"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

const (
	neverSends = "the subject never sends the traffic at which fault %q aims"
	noChanges  = "no probe lists changes"
)

func (t trial) inapplicable(reason string) result.Scenario {
	res := check.Unrun(t.scenario.Name, result.Skipped, reason)
	res.Inapplicable = true
	return res
}

// whyInapplicable says why the scenario cannot test this subject, or returns "". It goes by the subject file, the
// preflight and the survey, and runs nothing.
func (t trial) whyInapplicable() (reason string) {
	s, sc := t.subject, t.scenario
	if sc.Subject != "" && sc.Subject != s.Name {
		return fmt.Sprintf("it is written for the subject %q", sc.Subject)
	}
	hasGone := map[string]bool{}
	scenario.Walk(sc.Steps, func(step scenario.Step) {
		if step.Delete != nil || step.Leave != nil {
			for _, namespace := range step.Namespaces() {
				hasGone[namespace] = true
			}
		}
		needsOutsider := step.Leave != nil && !s.CanWithdraw() ||
			step.Expect != nil && slices.ContainsFunc(step.Expect.Released, func(namespace string) bool { return !hasGone[namespace] })
		if reason == "" && needsOutsider && s.Tenant.Join.Everyone() {
			reason = "every namespace is a tenant of this subject, so none can exist without being one"
		}
		reason = cmp.Or(reason, t.missingFeature(step))
	})
	// Traffic comes last, since a missing feature explains its absence.
	scenario.Walk(sc.Steps, func(step scenario.Step) { reason = cmp.Or(reason, t.missingTraffic(step)) })
	return reason
}

// aimedAtInputs adapts a generic scenario to a subject that serves every namespace and watches none. Such a subject
// learns of a tenant's end from its inputs, so a gap that would hide the namespace hides those instead.
func aimedAtInputs(sc *scenario.Scenario, s *subject.Subject, profile *run.Profile, options Options) *scenario.Scenario {
	namespaces := scenario.Match{Resource: "namespaces"}
	if !options.Generic || !s.Tenant.Join.Everyone() || !s.CanWithdraw() || profile.Sends(namespaces, (*history.Request).IsWatch) {
		return sc
	}
	aimed := *sc
	aimed.Steps = scenario.Rewrite(sc.Steps, func(step scenario.Step) []scenario.Step {
		if step.Gap != nil && step.Gap.Match.Resource == namespaces.Resource {
			step.Gap = &scenario.Gap{Steps: step.Gap.Steps}
		}
		return []scenario.Step{step}
	})
	return &aimed
}

// missingFeature names what the step needs and the subject does not have, or returns "".
func (t trial) missingFeature(step scenario.Step) string {
	switch {
	case step.Update != nil && !t.subject.CanBeUpdated():
		return "no probe expects $(VALUE), or a change after a poke"
	case edits(step) && !t.subject.HasChanges():
		return noChanges
	case isOpenVary(step) && !t.hasVariations():
		return "no probe has an input whose CRD has a schema to vary it by"
	case step.Touch != nil && !t.subject.CanWithdraw():
		return "no probe has an input of its own to touch"
	case step.Damage != nil && !t.subject.Restores(step.Damage.By):
		return "no probe promises that with restoredAfter"
	case (step.Withdraw != nil || step.Assemble != nil || step.Dismantle != nil) && !t.subject.CanWithdraw():
		return "no probe has an input of its own to withdraw"
	case step.Pods != nil && t.options.Generic && !t.profile.HasPods:
		return "its work leads to no Pod"
	case step.Expect != nil && step.Expect.Truthful != nil && !t.profile.ReportsReadiness:
		return "no input has a condition such as Ready"
	case step.Upgrade != nil && !t.subject.HasPrevious():
		return "no process has previous"
	case step.InstallCRDs != "" && len(t.subject.OptionalCRDs) == 0:
		return "no CRD is optional"
	case step.Rollout != nil && !CanRollOut(t.subject, step.Rollout.Process):
		return "no process runs a workload whose Pods can be rolled out here"
	case step.Rotate != nil && !slices.ContainsFunc(t.subject.Processes, func(p subject.Process) bool {
		return pod.IsIsolated(p) && (step.Rotate.Process == p.Name || step.Rotate.Process == scenario.AllProcesses && !p.Helper)
	}):
		return "no process runs in a Pod, with a mounted token"
	case len(step.Namesake) > 1 && !t.profile.KeepsApart:
		return "no probe keeps its inputs and its result within a tenant, under $(NAME)"
	case step.Depose != nil && !slices.ContainsFunc(t.subject.UnderTest(), func(p subject.Process) bool {
		isMeant := step.Depose.Process == scenario.AllProcesses || step.Depose.Process == p.Name
		return isMeant && slices.Contains(t.profile.Leaders, p.Name) && (p.Replicas > 1 || step.Depose.To != scenario.Replica)
	}):
		if step.Depose.To == scenario.Replica {
			return "no process with replicas leads by a Lease"
		}
		return "no process leads by a Lease"
	}
	return ""
}

// CanRollOut reports whether the named process, or one of all, runs a workload. If that surges, it takes a real Pod for
// two copies to run side by side.
func CanRollOut(s *subject.Subject, process string) bool {
	return slices.ContainsFunc(s.Processes, func(p subject.Process) bool {
		isMeant := process == p.Name || process == scenario.AllProcesses && !p.Helper
		return isMeant && p.Workload != nil && (pod.IsIsolated(p) || !p.Strategy().Surges)
	})
}

// missingTraffic names the traffic that a step of a generic scenario aims at and the subject did not send in the
// preflight or, for a sweep, in the survey. Otherwise it returns "".
func (t trial) missingTraffic(step scenario.Step) string {
	switch anything := func(*history.Request) bool { return true }; {
	case !t.options.Generic || t.options.Learned:
	case step.Fault != nil && step.Fault.Each != "":
		if points, areKnown := t.knownPoints(step.Fault); areKnown && len(points) == 0 {
			return fmt.Sprintf(neverSends, step.Fault.Name)
		} else if areKnown && len(t.options.Share.ofPoints(points)) == 0 {
			return t.options.Share.whyEmpty()
		}
	case step.Fault != nil && !t.profile.Sends(step.Fault.Match, step.Fault.Effect().Fits):
		return fmt.Sprintf(neverSends, step.Fault.Name)
	case step.Gap != nil && !t.profile.Sends(step.Gap.Match, anything):
		return "the subject never sends the traffic at which the gap aims"
	case step.Rewind != nil && !t.profile.Sends(scenario.Match{}, (*history.Request).MayLeadToOldView):
		return "the subject never lists from version 0, so its view cannot be old"
	}
	return ""
}
