package check

import (
	"fmt"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// StaleOutput is violated when a namespace that is no tenant is served, or a result outlives what it was for.
const StaleOutput = "stale-output"

var staleOutputHelp = help{
	promise: "A namespace that is no member is not served, and results marked goneAfter vanish.",
	judged: []string{
		"Results must be gone by the release deadline. For a URL that means goneStatus: a 5xx or a refused connection is " +
			"not gone. The results in one namespace share the deadline of the latest clean-up there.",
		"Fresh work must then stay undone. A former tenant is offered fresh work until the deadline, since work may race " +
			"the leave. A namespace that never joined gets one offer.",
		"An offer is watched for timeouts.quiet, plus the step's \"for\". A slow subject is watched for twice the time that " +
			"it takes to serve, up to timeouts.released. That time is the preflight's or the tenant's last, whichever is " +
			"shorter.",
		"A former tenant that was seen released must also hold no result of the work that members have been given since. " +
			"The harness looks for that at the tenant's next released step and at the end.",
	},
	excused: slices.Concat(
		excusesFor(model.Vanish, "A result that does not vanish"),
		excusesFor(model.StayAbsent, "A result in a namespace that is no member"),
	),
	checkedWhen: "A goneAfter result was due to vanish, other than with its namespace. Or a namespace that is no member was " +
		"offered fresh work, in a silence that counts.",
	findings: "Probe, resource, field and trigger.",
	cannotSee: []string{
		"Service that starts after the quiet time, such as at a 60s resync. Raise timeouts.quiet, or set \"for\".",
		"Service in a deleted namespace, which gets no fresh work. A former tenant gets none from a probe that an old " +
			"result would satisfy.",
	},
	fix:   "Drop routes and cache entries on removal, handle tombstones, and check membership on every path.",
	rules: []section{releaseDeadlineRule, silenceRule, triggerRule, pausesRule},
}

func (registry) StaleOutput() Check {
	const whyNotChecked = "no goneAfter result was due to vanish, and no fresh work was offered to a non-member while the subject was getting events"
	return Check{ID: StaleOutput, help: staleOutputHelp, whyNotChecked: whyNotChecked, judge: func(h *history.History, j *judgement) {
		j.markCheckedIf(hasIgnoredOffer(h))
		eachObligation(h, func(s *model.State, o model.Obligation, past *triggerLog) {
			if j.markCheckedIf(o.Must == model.Vanish && o.IsEvidence); o.Status == model.Breached {
				j.reportBreach(s, o, diagnoseStale(s, o, past))
			}
		}, model.Vanish, model.StayAbsent)
	}}
}

func diagnoseStale(s *model.State, o model.Obligation, past *triggerLog) (v result.Violation) {
	var broken string
	switch t, _ := s.Tenant(o.Namespace); {
	case o.Must == model.Vanish && o.ForLeave:
		broken, v.Message = "kept after a leave", fmt.Sprintf("results for %s remain %s after it left", o.Namespace, rounded(o.Waited))
	case o.Must == model.Vanish:
		broken, v.Message = "kept after a delete", fmt.Sprintf("results in %s remain %s after their input was deleted", o.Namespace, rounded(o.Waited))
	case t.Former:
		broken, v.Message = "served after a leave", fmt.Sprintf("%s is still served %s after it left", o.Namespace, rounded(s.Now-t.LeftAt))
		v.LikelyCause = "the removal was missed, or it does not stop the tenant's handlers."
	default:
		v.Identity.Trigger, v.Message = "never joined", fmt.Sprintf("%s is served although it never joined", o.Namespace)
		v.LikelyCause = "a code path does not ask whether the namespace is a tenant."
		return v
	}
	v.Identity.Trigger = triggerOf(broken, past.interruption())
	if givenUp := past.givenUp(s, o.Namespace, o.Resource); givenUp.isWrite && o.Must == model.Vanish {
		v.Identity = result.Identity{Resource: givenUp.resources, Trigger: triggerOf(broken, givenUp.trigger)}
		v.LikelyCause = givenUp.cause("a write of the clean-up that failed is given up, or is retried too late.")
	}
	return v
}
