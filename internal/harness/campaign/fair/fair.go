// Package fair is the list of what may not be asked of a subject that nothing is known about. The built-in scenarios
// and the explorer's plans keep to it, so that every correct controller can pass them.
package fair

import (
	"fmt"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// rule says why a step is unfair while a fault lasts that only a heal ends, or returns "".
type rule func(step scenario.Step, lasting *scenario.Fault) string

// Check returns the first step that a correct subject could fail.
func Check(steps []scenario.Step) (unfair error) {
	var lasting []*scenario.Fault
	scenario.Walk(steps, func(step scenario.Step) {
		switch {
		case unfair != nil:
		case step.Fault != nil && !step.Fault.EndsByItself() && step.Fault.Delay == 0:
			lasting = append(lasting, step.Fault)
		case step.Heal != "":
			lasting = slices.DeleteFunc(lasting, func(f *scenario.Fault) bool { return f.Name == step.Heal })
		case step.Gap != nil:
			unfair = waitInGap(step.Gap)
		case step.Delete != nil, step.Expect != nil && step.Expect.Fired == "":
			unfair = waitUnder(lasting, step)
		}
	})
	return unfair
}

func waitUnder(lasting []*scenario.Fault, step scenario.Step) error {
	for _, fault := range lasting {
		for _, broken := range []rule{waitsForTheAfflicted, waitsBehindAHeldCall} {
			if why := broken(step, fault); why != "" {
				return fmt.Errorf("%s is unfair while %s lasts: %s", step, fault.Name, why)
			}
		}
	}
	return nil
}

// waitsForTheAfflicted allows for a release, which needs none of the tenant's caches to have filled.
func waitsForTheAfflicted(step scenario.Step, f *scenario.Fault) string {
	switch {
	case f.Match.Namespace == "":
		return "the fault can reach every tenant"
	case !slices.Contains(step.Namespaces(), f.Match.Namespace):
	case step.Expect == nil || step.Expect.Released == nil || !holdsOnlyCaches(f):
		return "the fault keeps the subject from acting there"
	}
	return ""
}

func waitsBehindAHeldCall(_ scenario.Step, f *scenario.Fault) string {
	if f.Hang && !holdsOnlyCaches(f) {
		return "a call that hangs rightly holds a worker, of which many correct controllers have one"
	}
	return ""
}

// holdsOnlyCaches takes every list for one that fills a cache. The runner lets go of one that turns out not to.
func holdsOnlyCaches(f *scenario.Fault) bool {
	return f.Hang && len(f.Match.Verbs) > 0 && !slices.ContainsFunc(f.Match.Verbs, func(verb string) bool { return verb != "list" && verb != "watch" })
}

// waitInGap allows a deletion that only the namespaces' watch misses, since finalizers inside are still seen to.
func waitInGap(gap *scenario.Gap) (unfair error) {
	scenario.Walk(gap.Steps, func(step scenario.Step) {
		if step.Expect != nil || step.Restart != "" || step.Delete != nil && gap.Match.Resource != "namespaces" {
			unfair = fmt.Errorf("%s is unfair inside a gap: it waits for a subject that cannot see", step)
		}
	})
	return unfair
}
