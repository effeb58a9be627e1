package check

import (
	"fmt"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
)

// BystanderBlocked is violated when a problem in one tenant holds up another.
const BystanderBlocked = "bystander-blocked"

var bystanderBlockedHelp = help{
	promise: "A problem in one tenant does not hold up another.",
	judged: []string{
		"The work and its deadline are those of not-served. A miss gets this name when no active fault can reach the " +
			"tenant, while a fault has hit another tenant, or another is Terminating or has an unusual input.",
		fmt.Sprintf("Work that is done in time is set beside a run without the trouble, if it took %v times as long as in the preflight or came "+
			"after repeated refusals. It is a violation if it took %v times as long there on average, and the subject repeated %v "+
			"refused requests of other tenants in all, and one for each piece of work, before it turned to the bystander's. A delay of that ratio and of over "+
			"timeouts.quiet without such repeats is a note, since a shared rate limit or a busy machine can cause it.", slowerBy, slowerBy, repeatsAhead),
	},
	excused: slices.Concat(
		excusesFor(model.Appear, "A missing result"),
		[]string{
			"A worker that waits for a call which hangs, such as a list. In a built-in scenario or an explored plan, the " +
				"fault lets such calls through once the bystander has waited timeouts.released or half its time, whichever is " +
				"less, and a note says so. The fault goes on holding watches, and lists of what the process watched in the " +
				"preflight's tenant.",
		},
	),
	checkedWhen: "A member's work was waited for while only another tenant had a fault or was Terminating.",
	findings:    "Probe, resource, field and trigger.",
	cannotSee: []string{
		"A delay within the deadline that no retry causes, or a worker pool that more stuck tenants would exhaust.",
	},
	fix: "Wait for each tenant's caches in a goroutine of its own, with a deadline and without a shared lock. In a loop " +
		"over tenants, go on after an error.",
	rules: []section{triggerRule, pausesRule},
}

func (registry) BystanderBlocked() Check {
	const whyNotChecked = "no member's work was waited for while another tenant alone was in trouble"
	return Check{ID: BystanderBlocked, help: bystanderBlockedHelp, whyNotChecked: whyNotChecked, judge: func(h *history.History, j *judgement) {
		eachObligation(h, func(s *model.State, o model.Obligation, past *triggerLog) {
			problem, trigger, isBystander := problemOfAnother(s, o.Namespace)
			isBystander = isBystander && !o.ForWitness
			if j.markCheckedIf(isBystander); !isBystander || o.Status != model.Breached {
				return
			}
			v := unserved(o)
			v.Message += " while " + problem
			v.Identity.Trigger = triggerOf(trigger, past.interruption())
			j.reportBreach(s, o, v)
		}, model.Appear)
		judgeDelays(h, j)
	}}
}

const unusualInput = "unusual input"

// problemOfAnother describes a fault that has hit another tenant, or another tenant's deletion. It finds nothing if an
// active fault can reach this tenant too.
func problemOfAnother(s *model.State, namespace string) (problem, trigger string, found bool) {
	own, others := s.ActiveFaults(namespace)
	switch at := slices.IndexFunc(others, func(f model.FaultState) bool { return f.Hits > 0 }); {
	case len(own) > 0:
	case at >= 0:
		problem = fmt.Sprintf("fault %s (%s) lasted on %s", others[at].Name, others[at].Effect, others[at].Namespace)
		trigger = faultFamilies(others[at : at+1])
	case s.Terminating() != "":
		problem, trigger = s.Terminating()+" was Terminating", "terminating namespace"
	case s.VariedIn() != "" && s.VariedIn() != namespace:
		problem, trigger = s.VariedIn()+" had an unusual input", unusualInput
	}
	return problem, trigger, problem != ""
}
