package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// NotServed is violated when a member's work is not done.
const NotServed = "not-served"

var notServedHelp = help{
	promise: "A member's work is done, also after an update, damage, a return, faults and a restart.",
	judged: []string{
		"\"expect: {served: NS}\" gives each probe fresh work. It waits for that work, for all earlier work and for the " +
			"shared work of other tenants. \"expect: {done: NS}\" waits in the same way, and gives no work.",
		"The time is timeouts.served, or the step's \"within\". If a leader has died, it counts from when the Lease is " +
			"taken again, and the wait at most doubles. Only a look that begins after the deadline can fail. A miss drops the " +
			"remaining steps.",
		"It is also a violation if a process is not ready within timeouts.ready of a restart, or if no replica takes over " +
			"in a depose step. So it is if a new Pod of a rollout is not ready in that time, or a process without its optional CRDs.",
		"A probe is not poked while a write of its result that a fault refused has not been tried again. Another poke " +
			"would be new work, and would hide that the first was dropped.",
	},
	excused:     excusesFor(model.Appear, "A missing result"),
	checkedWhen: "A member's work was waited for.",
	findings:    "Probe, resource, field and trigger.",
	cannotSee: []string{
		"Work that no probe describes, or lost work that a resync picks up within timeouts.served.",
		"Whether a result is new, if the probe's expect has no $(NAME), $(VALUE) or changed. An old result satisfies such " +
			"a probe.",
	},
	fix: "Clear all per-tenant state on removal, identify a tenant by its namespace's UID, and retry failures. Key work by " +
		"namespace and name, and watch results as well as inputs.",
	rules: []section{triggerRule, preflightRule, pausesRule},
}

func (registry) NotServed() Check {
	return Check{ID: NotServed, help: notServedHelp, whyNotChecked: "no member's work was waited for", judge: func(h *history.History, j *judgement) {
		eachObligation(h, func(s *model.State, o model.Obligation, past *triggerLog) {
			// A witness that is not served makes the scenario inconclusive, which the verdict sees to.
			if o.ForWitness {
				return
			}
			if j.markCheckedIf(o.Status == model.Met); o.Excuse == model.EndedForLateInput || o.Excuse == model.EndedWithItsPod {
				j.note(fmt.Sprintf("the work of probe %s was not done, which is no violation, because %s", o.Probe, o.Excuse))
			}
			if _, _, isBystander := problemOfAnother(s, o.Namespace); o.Status == model.Breached && !isBystander {
				j.reportBreach(s, o, diagnoseUnserved(s, o, past))
			}
		}, model.Appear)
		eachOutcome(h, func(s *model.State, o *history.Outcome, _ *triggerLog) {
			if !o.Met {
				j.reportUnmet(s, o, diagnoseNoRecovery(o))
			}
		}, history.ReadyAgain, history.Deposed, history.RolledOut, history.ReadyAtFirst)
	}}
}

// diagnoseNoRecovery makes the violation for a process that did not come back after a restart, or did not take over a
// Lease.
func diagnoseNoRecovery(o *history.Outcome) result.Violation {
	switch o.Of {
	case history.RolledOut:
		return result.Violation{
			Identity: result.Identity{Trigger: "rollout"}, EndedScenario: true,
			Message: fmt.Sprintf("the new Pod of %s was not ready after %s, so its rollout is stuck", history.ProcessOf(o.Process), rounded(o.Waited)),
		}
	case history.ReadyAtFirst:
		return result.Violation{
			Identity: result.Identity{Trigger: withoutOptionalCRDs}, LikelyCause: withoutOptionalCRDsCause, EndedScenario: true,
			Message: fmt.Sprintf("the subject was not ready %s after a start without its optional CRDs", rounded(o.Waited)),
		}
	case history.Deposed:
		return result.Violation{
			Identity:    result.Identity{Trigger: "lease"},
			Message:     fmt.Sprintf("no replica took over from %s within %s", o.Process, rounded(o.Waited)),
			LikelyCause: "a standby does not keep trying for the Lease.", EndedScenario: true,
		}
	}
	return result.Violation{
		Identity: result.Identity{Trigger: "ready"},
		Message:  fmt.Sprintf("%s was not ready %s after its restart", o.Process, rounded(o.Waited)), EndedScenario: true,
	}
}

// These are the trigger and the likely cause for a process whose requests are refused because its token has expired.
const (
	expiredToken      = "expired token"
	expiredTokenCause = "it goes on sending a token that has expired, and does not read the file again. A stock cluster accepts the old token for a year." +
		" This bites within the hour where kube-apiserver has --service-account-extend-token-expiration=false," +
		" or where the Pod mounts a token with an expirationSeconds or an audience of its own."
)

const (
	withoutOptionalCRDs      = "optional CRDs missing"
	withoutOptionalCRDsCause = "it watches or writes their kinds without asking whether the API server has them."
)

func unserved(o model.Obligation) result.Violation {
	return result.Violation{Message: fmt.Sprintf("%s was not served within %s", o.Namespace, rounded(o.Waited)), EndedScenario: true}
}

// diagnoseUnserved makes the violation for work that was not done. Its trigger is the most direct cause that the
// history shows. The trigger is part of the finding's ID, so the order of the cases must stay.
func diagnoseUnserved(s *model.State, o model.Obligation, past *triggerLog) result.Violation {
	v := unserved(o)
	v.Message += circumstances(s, o.Namespace)
	t, _ := s.Tenant(o.Namespace)
	switch givenUp := past.givenUp(s, o.Namespace, o.Resource); {
	case s.Step.Number == 0: // Only the preflight gives work before any step.
		v.Identity.Trigger = "preflight"
		v.Message = fmt.Sprintf("probe %s was not served within %s, with one tenant and no fault", o.Probe, rounded(o.Waited))
	case s.AnyHoldsExpiredToken():
		v.Identity.Trigger, v.LikelyCause = expiredToken, expiredTokenCause
	case givenUp.trigger != "":
		v.Identity = result.Identity{Resource: givenUp.resources, Trigger: triggerOf(string(o.Follows), givenUp.trigger)}
		v.LikelyCause = givenUp.cause("a read that failed, or a watch that ended, is given up, or is retried too late.")
		if givenUp.isWrite {
			v.LikelyCause = givenUp.cause("a write that failed is given up, or is retried too late.")
		}
	case o.CameInTurn && past.interruption() == "":
		v.Identity.Trigger, v.LikelyCause = "late input", "an input that was missing at first is neither watched nor asked for again."
	case o.NameWasTaken:
		v.Identity.Trigger, v.LikelyCause = "name taken", "the conflict is not retried, and the events of an object that it does not own do not lead back to the input."
	case past.podFailures[o.Namespace] != nil:
		how := strings.Join(slices.Compact(slices.Sorted(slices.Values(past.podFailures[o.Namespace]))), " and ")
		v.Identity.Trigger, v.Message = "Pods "+how, v.Message+", once its Pods had been "+how
	case s.LacksOptionalCRDs():
		v.Identity.Trigger, v.LikelyCause = withoutOptionalCRDs, withoutOptionalCRDsCause
	case past.installed != "":
		v.Identity.Trigger = past.installed
		v.Message += " after the " + past.installed
	case o.Follows == history.InputUpdated, o.AfterEdit != "":
		v.Identity.Trigger = triggerOf(string(o.Follows), past.interruption())
		v.LikelyCause = past.causeIfIdle(s, o.Namespace, past.changedAt[o.Work], "the change is filtered out or missed: nothing was written after it.")
	case o.Follows != "":
		v.Identity.Trigger = triggerOf(string(o.Follows), past.interruption())
		v.LikelyCause = past.causeIfIdle(s, o.Namespace, past.changedAt[o.Work], "results are not watched, or their events do not lead back to the input.")
	case t.Joins > 1:
		v.Identity.Trigger = triggerOf(past.howItReturned(o.Namespace), past.interruption())
		if len(past.requests.about(s, o.Namespace, "")) == 0 {
			v.LikelyCause = past.causeIfIdle(s, o.Namespace, past.joinedAt[o.Namespace], "state from the earlier membership makes the tenant look registered already.")
		}
	default:
		v.Identity.Trigger = triggerOf(past.interruption(), faultsThatHit(s, o.Namespace))
	}
	return v
}

func circumstances(s *model.State, namespace string) string {
	own, _ := s.ActiveFaults(namespace)
	switch t, _ := s.Tenant(namespace); {
	case len(own) > 0:
		return fmt.Sprintf(", with fault %s (%s) still active", own[0].Name, own[0].Effect)
	case s.AnyHoldsExpiredToken():
		return " after its token was rotated"
	case t.Joins > 1 && s.Hits() > 0:
		return " of joining again after faults"
	case t.Joins > 1:
		return " of joining again"
	case s.Hits() > 0:
		return " after faults"
	}
	return ""
}
