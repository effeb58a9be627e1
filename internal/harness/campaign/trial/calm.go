package trial

import (
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// This file derives the steps of the runs with which a scenario is compared.

// disturbs reports whether the step is one after which a correct subject ends as it would without.
func disturbs(step scenario.Step) bool {
	return step.Fault != nil || step.Gap != nil || step.Restart != "" || step.Stop != nil || step.Touch != nil ||
		step.Rotate != nil || step.Depose != nil || step.Rewind != nil || step.Rollout != nil
}

func upgrades(step scenario.Step) bool { return step.Upgrade != nil }

func edits(step scenario.Step) bool { return step.Change != nil || step.Undo != nil }

func interruptsWrites(step scenario.Step) bool {
	return step.Fault != nil && step.Fault.Effect().MayCommit
}

func restarts(step scenario.Step) bool {
	return step.Restart != "" || step.Stop != nil || step.Start != ""
}

// withoutFaults leaves out all that disturbs, and waits for the result of each edit. Restarts stay in a scenario that writes
// objects of its own, which may be a configuration that is read only at the start.
func withoutFaults(steps []scenario.Step) []scenario.Step {
	return calmed(steps, len(scenario.Calls(steps)) > 0 || scenario.Has(steps, func(step scenario.Step) bool { return step.Apply != nil || step.Remove != nil }))
}

func calmed(steps []scenario.Step, keepsRestarts bool) []scenario.Step {
	calm := scenario.Rewrite(steps, func(step scenario.Step) []scenario.Step {
		if keepsRestarts && restarts(step) {
			return []scenario.Step{step}
		}
		if disturbs(step) || step.Start != "" || step.Heal != "" || step.Expect != nil && step.Expect.Fired != "" {
			return slices.Concat(step.Inner()...)
		}
		return []scenario.Step{step}
	})
	for i := len(calm) - 1; i >= 0; i-- {
		if edits(calm[i]) && (i+1 == len(calm) || calm[i+1].Expect == nil || calm[i+1].Expect.Done == nil) {
			calm = slices.Insert(calm, i+1, doneAfter(calm[i]))
		}
	}
	return calm
}

func doneAfter(edit scenario.Step) scenario.Step {
	return scenario.Step{Expect: &scenario.Expect{Done: edit.Namespaces()}, Line: edit.Line}
}

// withoutEdits is for a run that creates each input as the edits would leave it.
func withoutEdits(steps []scenario.Step) []scenario.Step {
	return scenario.Rewrite(steps, func(step scenario.Step) []scenario.Step {
		if edits(step) {
			return nil
		}
		return []scenario.Step{step}
	})
}

// withoutTrouble leaves no tenant with a fault, Terminating or with an unusual input while others work. Restarts stay, since
// they delay every tenant.
func withoutTrouble(steps []scenario.Step) []scenario.Step {
	return scenario.Rewrite(calmed(steps, true), func(step scenario.Step) []scenario.Step {
		switch {
		case step.Vary != nil:
			return nil
		case step.Delete != nil:
			return append(step.Delete.Steps, step.WithInner([][]scenario.Step{nil}))
		}
		return []scenario.Step{step}
	})
}
