package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// reportBreach reports a breached obligation. Its probe and field are part of the finding's identity, and so is its
// resource unless the violation has another.
func (j *judgement) reportBreach(s *model.State, o model.Obligation, v result.Violation) {
	v.Namespace, v.Process, v.Evidence, v.Owed = o.Namespace, o.Process, []string{evidenceOf(o)}, o.Describe()
	if o.Probe != "" {
		v.Probes = []string{o.Probe}
	}
	v.Identity.Probe, v.Identity.Resource, v.Identity.Field = o.Probe, cmp.Or(v.Identity.Resource, o.Resource), withoutTenants(s, o.Field)
	if o.AfterEdit != "" {
		v.Identity.Trigger = triggerOf("change "+o.AfterEdit, v.Identity.Trigger)
	}
	j.report(s, v)
}

func evidenceOf(o model.Obligation) string {
	if o.Probe == "" {
		return wantedAndSaw(o.Want, o.Saw)
	}
	return fmt.Sprintf("probe %s: %s", o.Probe, wantedAndSaw(o.Want, o.Saw))
}

// owedOnRelease writes a violation's Owed line for the watches and series that must go when a tenant leaves. It reads
// like Obligation.Describe.
func owedOnRelease(s *model.State, namespace, what string) string {
	t, _ := s.Tenant(namespace)
	return fmt.Sprintf("%s left at %.1fs, so %s, %s", namespace, t.LeftAt.Seconds(), what, s.ReleaseDeadline(namespace).Describe())
}

func wantedAndSaw(want, saw string) string { return fmt.Sprintf("wanted %s, saw %s", want, saw) }

// reportUnmet reports something other than work that the harness waited for in vain.
func (j *judgement) reportUnmet(s *model.State, o *history.Outcome, v result.Violation, details ...string) {
	v.Namespace, v.Process, v.Evidence = o.Namespace, o.Process, []string{wantedAndSaw(o.Want, o.Saw)}
	v.Identity.Resource, v.Identity.Field = o.Resource, withoutTenants(s, o.Field)
	j.report(s, v, details...)
}

// eachOutcome calls visit for each outcome of those kinds.
func eachOutcome(h *history.History, visit func(*model.State, *history.Outcome, *triggerLog), kinds ...history.Awaited) {
	replayWithTriggers(h, func(s *model.State, e history.Event, t *triggerLog) {
		if e.Outcome != nil && slices.Contains(kinds, e.Outcome.Of) {
			visit(s, e.Outcome, t)
		}
	})
}

// breachedResources returns the resources whose results broke such an obligation. One check reports that, and the others need not.
func breachedResources(h *history.History, must model.Kind) map[string]bool {
	breached := map[string]bool{}
	for _, o := range model.Decisions(h) {
		breached[o.Resource] = breached[o.Resource] || o.Must == must && o.Status == model.Breached
	}
	return breached
}
