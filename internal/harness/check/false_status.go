package check

import (
	"fmt"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/threshold"
)

// FalseStatus is violated when an input's status says that work is done which is not, or never says that it is.
const FalseStatus = "false-status"

var falseStatusHelp = help{
	promise: "An input whose status says Ready for its present generation has its results.",
	judged: []string{
		"The status is that of the work's own custom resources, other than those that another of its inputs refers to. It says Ready if the first that " +
			"it has of the conditions Ready, Synced, Reconciled, ReconcileSuccess, Succeeded and Available is True, and nothing else in it tells of a " +
			"failure or of work under way.",
		"It is about the present generation if observedGeneration says so, in that condition or in the status, or if there has been only one.",
		fmt.Sprintf("The harness looks in a truthful step, and before it heals a fault that refuses writes. It is a violation if the status goes on saying Ready for %v, "+
			"while a result that the subject writes itself is missing or has other contents, and a write of the subject's is being refused.", threshold.FalseStatusTime),
		"After an update or a promised change, a status that has observedGeneration must also name the new generation, within timeouts.served of the work being done.",
		"A status that said Ready in the preflight must say so again in that time once failing Pods are healthy, unless a Job has failed and it reports that.",
	},
	excused: []string{
		"A result that falls short only in its own status, as when Pods are not ready. Controllers differ in whether Ready covers that.",
		"A status that the subject cannot change, because a write of the input is being refused too.",
		"A status that was true when it was written, and may be as old as that: the result has been damaged since, the change made no new generation, or " +
			"the status names none. That is a note, and so is a missing result while no write is refused.",
	},
	checkedWhen: "An input with such a condition was read while a write was being refused, or one with observedGeneration after an update or a change.",
	findings:    "Probe, resource, and whether a result is missing or the status is behind.",
	cannotSee: []string{
		"A status with other conventions, such as a phase alone, or a result that is a URL.",
	},
	fix:   "Write the status last, from what has succeeded. Set observedGeneration in each write, and write when only that has changed.",
	rules: []section{pausesRule},
}

func (registry) FalseStatus() Check {
	const whyNotChecked = "no input with a Ready condition was read while a write was refused, and none with observedGeneration after a change"
	return Check{ID: FalseStatus, help: falseStatusHelp, whyNotChecked: whyNotChecked, judge: func(h *history.History, j *judgement) {
		model.Replay(h, func(s *model.State, e history.Event) {
			if e.Claim != nil {
				j.judgeClaim(s, e.Claim)
			}
			if o := e.Outcome; o != nil && (o.Of == history.StatusCaughtUp || o.Of == history.StatusRecovered) {
				if j.markCheckedIf(true); !o.Met {
					j.reportUnmet(s, o, diagnoseOldStatus(o))
				}
			}
		})
	}}
}

func diagnoseOldStatus(o *history.Outcome) result.Violation {
	v := result.Violation{
		Probes: []string{o.Probe}, Identity: result.Identity{Probe: o.Probe, Trigger: "generation behind"},
		Message:     fmt.Sprintf("the status of %s is still about an earlier generation, %s after its work was done", o.Object, rounded(o.Waited)),
		LikelyCause: "the status is written only when a condition changes, or a write of it that failed is given up.",
	}
	if o.Of == history.StatusRecovered {
		v.Message = fmt.Sprintf("%s does not say that it is ready, %s after its Pods could recover", o.Object, rounded(o.Waited))
		v.Identity.Trigger, v.LikelyCause = "Pods failed", "nothing clears the condition, nothing watches the Pods, or one that has failed is not replaced."
	}
	return v
}

func (j *judgement) judgeClaim(s *model.State, c *history.Claim) {
	refused := slices.DeleteFunc(s.RefusedWrites(), func(w model.RefusedWrite) bool { return !s.Concerns(&w.Request, c.Namespace) })
	if slices.ContainsFunc(refused, func(w model.RefusedWrite) bool { return slices.Contains(c.Inputs, w.GroupResource()) }) {
		return
	}
	switch j.markCheckedIf(len(refused) > 0); {
	case c.Resource == "":
	case !c.IsFresh || len(refused) == 0:
		j.note(fmt.Sprintf("the input of probe %s said %s while its %s were not as expected, which is no violation, since that status may be older than the work or no write was refused",
			c.Probe, c.ReadyAs, c.Resource))
	default:
		j.report(s, result.Violation{
			Namespace: c.Namespace, Probes: []string{c.Probe}, Identity: result.Identity{Probe: c.Probe, Resource: c.Resource, Trigger: "failed write"},
			Message:     fmt.Sprintf("%s says %s for its present generation, while a result cannot be written", c.Input, c.ReadyAs),
			Evidence:    []string{fmt.Sprintf("probe %s: %s", c.Probe, wantedAndSaw(c.Want, c.Saw))},
			LikelyCause: "the status is written before the results, or whatever became of their writes.",
		})
	}
}
