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

// StateDiverged is violated when a tenant ends with other objects than without faults or than if its changed input had
// been created so, or when one had to be made again.
const StateDiverged = "state-diverged"

var stateDivergedHelp = help{
	promise: "Faults and restarts leave the same objects as a run without them, and a promised change the same as an input that was created so.",
	judged: []string{
		"A scenario with a fault, a gap, a restart, a stop, a touch, a rotation, a deposal, a rollout or a rewind is set beside baseline runs, which " +
			"have the same steps without those. Restarts stay if the scenario applies or removes objects. A scenario with changes and none of those is set beside runs in which each input " +
			"is created as the changes leave it. Each member's objects are compared once they have been steady for timeouts.quiet.",
		"To save runs, an end state that equals one of the preflight's needs no baseline run of its own, unless the scenario " +
			"has an update, a change, an upgrade, a kill or a lost response.",
		fmt.Sprintf("A difference that lasts for timeouts.released leads to more baseline runs, up to %v in all, and only what they "+
			"all agree on is compared. One of them waits for timeouts.served, so that what changes with time drops "+
			"out. The scenario is then repeated, and waits as long. If it passes, there is only a note.", threshold.MaxBaselineRuns),
		"Counts: of the objects that the subject created and that still exist, there must be neither more nor fewer of " +
			"any resource.",
		"Contents: in those objects and in the inputs, no field may be missing, be extra or have other values. The " +
			"evidence names the object and shows both values, unless they are a Secret's. The saved history keeps only digests.",
		"Creates and deletes: none of those objects may have had more of either, unless its tenant has left and returned. " +
			"Fewer are allowed, since a subject that is held up may skip a state.",
		"Commands: each that was run in a remaining Pod without faults must have been run in as many Pods. The saved history keeps " +
			"only a digest of it.",
		"Others' objects: a member's claims, and the objects of any resource that the subject edits there without having made them, " +
			"are compared one by one where both runs have them, apart from their status.",
		"Objects outside the tenants are compared too, if every namespace of the scenario ends as a member.",
	},
	excused: []string{
		"Events, Leases, CRDs, and the annotation in which older controllers record their leader.",
		"UIDs, timestamps, the text of $(NAME) and $(VALUE), and metadata other than names, labels, annotations, " +
			"finalizers and owners.",
		fmt.Sprintf("Keys in status and in annotations that record the subject's progress, which a fault may change: those that "+
			"contain %v.", strings.ReplaceAll(threshold.ProgressKeys, "|", ", ")),
		"A field of status that is missing, empty or 0 in the baseline runs, unless it is a condition of an input that tells of a failure, such as Degraded. Every field, if a probe has poke.",
		"Creates, deletes and commands, if Pods were made to fail.",
		"Where the subject saw other states of an input than in the baseline runs: fields that hold a time, the inputs " +
			"apart from their status, the number of claims, and commands. If one of those states is an undo or a change without expect, any difference is only a note.",
		"An object that was deleted and made again after an old view, if the subject saw some resources as they are. That does " +
			"not cover a claim, a volume, a StatefulSet or a namespace.",
		"More creates alone, or more deletes alone, if a watch was silent, cut or behind. A cache that is out of date rightly leads to either.",
		"An object that was made again, if result-lost reports that resource, and any difference in a resource that stale-output reports.",
	},
	checkedWhen: "A member's objects were compared with a baseline run.",
	findings:    "Resource, field or object, and kind of difference.",
	cannotSee: []string{
		"A field that varies without faults, the order of a list, or a duplicate that was garbage-collected with its " +
			"input.",
		"A namespace that served work which raced a leave, that came back before it was released, or whose work was withdrawn " +
			"before it was done, unless its probe has \"goneAfter: [delete]\".",
		"Whether an input ends as if created so, once it has had a change without expect.",
		"Anything, if the scenario has several namespaces and a probe with a shared input lacks \"goneAfter: [delete]\".",
	},
	fix: "Derive names from the input instead of using generateName, set fields rather than add to them, and mark work " +
		"done only after its last write. Work out what is wanted from the input alone, and delete what no longer is.",
	rules: []section{pausesRule},
}

func (registry) StateDiverged() Check {
	return Check{
		ID: StateDiverged, help: stateDivergedHelp, whyNotChecked: "no member's end state was compared after a fault, a restart or a change", judge: judgeEndState,
		waitUntil: func(w *Wait, reading history.Event) time.Duration {
			if reading.Census == nil || routeOf(w.history).mayBeRefused {
				return 0
			}
			if _, differences := compare(reading.Census, w.history); differences == nil {
				return 0
			}
			return w.began + w.history.Limits.Released
		},
	}
}

// isUnconfirmed reports whether the end state differs and there is only one baseline run. Such a difference may be
// chance.
func isUnconfirmed(h *history.History) bool {
	return len(h.FaultFreeStates) == 1 && Differs(h)
}

// Differs reports whether the end state differs in something on which all the baseline runs agree.
func Differs(h *history.History) bool {
	return slices.ContainsFunc(h.Events, func(e history.Event) bool {
		if e.Census == nil {
			return false
		}
		_, differences := compare(e.Census, h)
		return differences != nil
	})
}

// Divergences returns the violations of state-diverged.
func Divergences(h *history.History) []result.Violation {
	return registry{}.StateDiverged().apply(h).violations
}

func judgeEndState(h *history.History, j *judgement) {
	unconfirmed, mayBeRefused := isUnconfirmed(h), routeOf(h).mayBeRefused
	lost, stale := breachedResources(h, model.Stay), breachedResources(h, model.Vanish)
	model.Replay(h, func(s *model.State, e history.Event) {
		switch {
		case e.Fault != nil && e.Fault.MayCommit && (unconfirmed || len(h.FaultFreeStates) == 0):
			j.whyNotChecked = "the scenario does not run to its end without its faults"
		case e.Fault != nil && e.Fault.MayCommit:
			j.whyNotChecked = "no member ended with objects on which the runs without faults agree"
		case e.Census != nil && !unconfirmed:
			compared, differences := compare(e.Census, h)
			j.markCheckedIf(compared && !mayBeRefused)
			message := fmt.Sprintf("%s ends with other objects %s", cmp.Or(e.Census.Namespace, "the cluster outside the tenants"), wordingFor(h).unlike)
			if mayBeRefused && len(differences) > 0 {
				j.note(fmt.Sprintf("%s, which is no violation, since the subject may refuse an undo or a change without expect: %s", message, describeFirst(differences)))
				return
			}
			for _, d := range differences {
				if d.Trigger == madeAgain && lost[d.Resource] || stale[d.Resource] {
					continue
				}
				if d.Object, d.Field = withoutTenants(s, d.Object), withoutTenants(s, d.Field); h.CreatedSo {
					d.Trigger = triggerOf(d.Trigger, "change")
				}
				j.report(s, result.Violation{Namespace: e.Census.Namespace, Identity: d.Identity, Evidence: []string{d.text}, Message: message})
			}
		}
	})
}

func describeFirst(differences []difference) string {
	text := strings.Join(strings.Fields(differences[0].text), " ")
	if len(differences) > 1 {
		text += fmt.Sprintf(" (and %d more)", len(differences)-1)
	}
	return text
}
