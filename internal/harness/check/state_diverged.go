package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/threshold"
)

// StateDiverged is violated when, after faults, a tenant has other objects than without them, or had to make one again.
const StateDiverged = "state-diverged"

var stateDivergedHelp = help{
	promise: "An interrupted write leaves the same objects as an uninterrupted one.",
	judged: []string{
		fmt.Sprintf("Only a scenario with a loseResponse or kill fault is judged. It also gets %v baseline runs, which have the same "+
			"steps and no faults. Each member's objects are compared once their counts have been steady for timeouts.quiet.",
			threshold.MinBaselineRuns),
		fmt.Sprintf("A difference that lasts for timeouts.released leads to more baseline runs, up to %v in all, and only what they "+
			"all agree on is compared. The first extra run waits for timeouts.served, so that what changes with time drops "+
			"out. The run with faults is then repeated, and waits as long. If it passes, there is only a note.", threshold.MaxBaselineRuns),
		"Counts: of the objects that the subject created and that still exist, there must be neither more nor fewer of " +
			"any resource.",
		"Contents: in those objects and in the inputs, no field may be missing, be extra or have other values. The " +
			"evidence names the object and shows both values, unless they are a Secret's. The saved history keeps only digests.",
		"Creates and deletes: none of those objects may have had more of either, unless its tenant has left and returned. " +
			"Fewer are allowed, since a subject that is held up may skip a state.",
		"Commands: each that was run in a remaining Pod without faults must have been run in as many Pods. The saved history keeps " +
			"only a digest of it.",
		"Objects outside the tenants are compared too, if every namespace of the scenario ends as a member.",
	},
	excused: []string{
		"Events, Leases and CRDs.",
		"UIDs, timestamps, the text of $(NAME) and $(VALUE), and metadata other than names, labels, annotations, " +
			"finalizers and owners.",
		fmt.Sprintf("Keys in status and in annotations that record the subject's progress, which a fault may change: those that "+
			"contain %v.", strings.ReplaceAll(threshold.ProgressKeys, "|", ", ")),
		"A field of status that appears only after faults, and every field if a probe has poke.",
	},
	checkedWhen: "A member's objects were compared with a baseline run.",
	findings:    "Resource, field or object, and kind of difference.",
	cannotSee: []string{
		"A field that varies without faults, the order of a list, or a duplicate that was garbage-collected with its " +
			"input.",
		"A namespace that served work which raced a leave.",
		"Anything, if the scenario has several namespaces and a probe with a shared input lacks \"goneAfter: [delete]\".",
	},
	fix: "Derive names from the input instead of using generateName, set fields rather than add to them, and mark work " +
		"done only after its last write.",
	rules: []section{pausesRule},
}

func (registry) StateDiverged() Check {
	return Check{
		ID: StateDiverged, help: stateDivergedHelp, whyNotChecked: "it is compared only after a lost response or a kill", judge: judgeEndState,
		waitUntil: func(w *Wait, reading history.Event) time.Duration {
			if reading.Census == nil {
				return 0
			}
			if _, differences := compare(reading.Census, w.history.Baseline); differences == nil {
				return 0
			}
			return w.began + w.history.Limits.Released
		},
	}
}

// isUnconfirmed reports whether the end state differs and there is only one baseline run. Such a difference may be
// chance.
func isUnconfirmed(h *history.History) bool {
	return len(h.FaultFreeStates) == 1 && Diverges(h)
}

// Diverges reports whether the end state differs in something on which all the baseline runs agree.
func Diverges(h *history.History) bool {
	return slices.ContainsFunc(h.Events, func(e history.Event) bool {
		if e.Census == nil {
			return false
		}
		_, differences := compare(e.Census, h.Baseline)
		return differences != nil
	})
}

func judgeEndState(h *history.History, j *judgement) {
	unconfirmed := isUnconfirmed(h)
	model.Replay(h, func(s *model.State, e history.Event) {
		switch {
		case e.Fault != nil && e.Fault.MayCommit && (unconfirmed || len(h.FaultFreeStates) == 0):
			j.whyNotChecked = "the scenario does not run to its end without its faults"
		case e.Fault != nil && e.Fault.MayCommit:
			j.whyNotChecked = "no member ended with objects on which the runs without faults agree"
		case e.Census != nil && !unconfirmed:
			compared, differences := compare(e.Census, h.Baseline)
			j.markCheckedIf(compared)
			for _, d := range differences {
				d.Object, d.Field = withoutTenants(s, d.Object), withoutTenants(s, d.Field)
				j.report(s, result.Violation{
					Namespace: e.Census.Namespace, Identity: d.Identity, Evidence: []string{d.text},
					Message: fmt.Sprintf("%s ends with other objects than it does without faults", cmp.Or(e.Census.Namespace, "the cluster outside the tenants")),
				})
			}
		}
	})
}
