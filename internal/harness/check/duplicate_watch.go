package check

import (
	"fmt"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// DuplicateWatch is violated when identical open watches multiply beyond the subject's own fault-free number.
const DuplicateWatch = "duplicate-watch"

var duplicateWatchHelp = help{
	promise: "Identical watches do not multiply.",
	judged: []string{
		"The open watches are counted at settled samples, once a fault has hit, a tenant has left or a process was " +
			"killed. Watches are identical if process, resource, namespace, name and selectors agree.",
	},
	excused: []string{
		fmt.Sprintf("As many identical watches as were open at once in the preflight, or %v of a watch that was not seen there.",
			unknownShapeAllowance),
		"That many for each round of work that is outstanding. For a cluster-wide watch, the subject may instead hold " +
			"that many for each member.",
		"Watches on a former tenant, which watch-leak judges.",
	},
	checkedWhen: "A watch was open after a fault, a leave or a restart.",
	findings:    "Resource.",
	cannotSee: []string{
		"Duplicates that the subject also holds without faults, or that differ in a selector.",
	},
	fix:   "Stop the old watch before opening the next.",
	rules: []section{samplesRule, releaseDeadlineRule, pausesRule},
}

func (registry) DuplicateWatch() Check {
	return Check{
		ID: DuplicateWatch, help: duplicateWatchHelp, whyNotChecked: "no watch was open after a fault, a leave or a restart", judge: judgeMultipliedWatches,
		waitUntil: waitToDrainIf(func(w *Wait, sample *history.Sample) bool {
			return len(multipliedWatches(w.state, w.history.FaultFreeWatches, sample)) > 0
		}),
	}
}

func judgeMultipliedWatches(h *history.History, j *judgement) {
	model.Replay(h, func(s *model.State, e history.Event) {
		if settledSample(e) == nil {
			return
		}
		j.markCheckedIf(s.Perturbed() && len(s.IdenticalWatches(e.Sample.Process)) > 0)
		for _, group := range multipliedWatches(s, h.FaultFreeWatches, e.Sample) {
			w, where := group[0], "cluster-wide"
			if w.Namespace != "" {
				where = "in " + w.Namespace
			}
			j.report(s, result.Violation{
				Identity: result.Identity{Resource: w.GroupResource()},
				Process:  w.Process, Namespace: w.Namespace,
				Message: fmt.Sprintf("%s holds %d identical watches on %s %s, and %d without faults or churn",
					w.Process, len(group), w.GroupResource(), where, h.FaultFreeWatches[s.WatchShape(w.Request)]),
				Evidence:    listWatches(group),
				LikelyCause: "each reconnect or re-add starts a watch without ending the one before.",
			})
		}
	})
}

// unknownShapeAllowance is how many identical watches are allowed if the preflight showed none like them. Correct
// controllers often hold two on one path.
const unknownShapeAllowance = 2

func multipliedWatches(s *model.State, faultFree map[string]int, sample *history.Sample) [][]model.Watch {
	if !s.Perturbed() {
		return nil
	}
	return slices.DeleteFunc(s.IdenticalWatches(sample.Process), func(group []model.Watch) bool {
		allowed, known := faultFree[s.WatchShape(group[0].Request)]
		if !known {
			allowed = unknownShapeAllowance
		}
		// The preflight's number is for one tenant with one round of work. A subject may hold as many again for each
		// further round or tenant.
		load := sample.Load
		if t, made := s.Tenant(group[0].Namespace); made {
			return t.Former || len(group) <= allowed*(1+max(0, load.Objects-load.Members))
		}
		return len(group) <= allowed*max(1, load.Members, load.Objects)
	})
}
