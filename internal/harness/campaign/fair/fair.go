// Package fair lists what a generic scenario must not ask, because a correct controller could fail it. The built-in
// scenarios and the explorer's plans keep to these rules.
package fair

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// rule says why a step is unfair under a fault that lasts until it is healed, or returns "".
type rule func(step scenario.Step, lasting *scenario.Fault) string

// Check returns the first step that a correct subject could fail.
func Check(steps []scenario.Step) (unfair error) {
	var lasting []*scenario.Fault
	stopped, podsFail := map[string]bool{}, map[string]bool{}
	scenario.Walk(steps, func(step scenario.Step) {
		switch {
		case unfair != nil:
		case step.Fault != nil && !step.Fault.EndsByItself() && !step.Fault.Effect().AllowsProgress:
			lasting = append(lasting, step.Fault)
		case step.Heal != "":
			lasting = slices.DeleteFunc(lasting, func(f *scenario.Fault) bool { return f.Name == step.Heal })
		case step.Gap != nil:
			unfair = waitWhile("inside a gap", step.Gap.Steps)
		case step.Pods != nil:
			for _, namespace := range step.Namespaces() {
				podsFail[namespace] = step.Pods.Become.Lasts() || step.Pods.Become == scenario.Evicted && podsFail[namespace]
			}
		case (needsToAct(step) || step.Delete != nil || step.Leave != nil) && slices.ContainsFunc(step.Namespaces(), func(namespace string) bool { return podsFail[namespace] }):
			unfair = fmt.Errorf("%s is unfair while the Pods there fail", step)
		case step.Stranger != nil && step.Stranger.Does.TakesNames():
			unfair = waitWhile("while a stranger has the names of results", step.Stranger.Steps)
		case step.Stop != nil:
			stopped[step.Stop.Process] = true
		case step.Start != "" || step.Restart != "":
			maps.DeleteFunc(stopped, func(name string, _ bool) bool {
				return slices.Contains([]string{name, scenario.AllProcesses}, step.Start+step.Restart)
			})
		case len(stopped) > 0 && needsToAct(step):
			unfair = fmt.Errorf("%s is unfair while a process is stopped", step)
		case step.Depose != nil && step.Depose.To != scenario.Replica:
			unfair = cmp.Or(waitUnder(lasting, step), waitWhile("beside a rival", step.Depose.Steps))
		case step.Rollout != nil, step.Upgrade != nil:
			unfair = cmp.Or(waitUnder(lasting, step), waitWhile("in a rollout", step.Inner()[0]))
		case step.Delete != nil, needsToAct(step):
			unfair = waitUnder(lasting, step)
		}
	})
	return unfair
}

func waitUnder(lasting []*scenario.Fault, step scenario.Step) error {
	for _, fault := range lasting {
		for _, broken := range []rule{waitsForFaultedTenant, waitsBehindAHeldCall} {
			if why := broken(step, fault); why != "" {
				return fmt.Errorf("%s is unfair while %s lasts: %s", step, fault.Name, why)
			}
		}
	}
	return nil
}

// waitsForFaultedTenant forbids waiting for a tenant that the fault reaches. Waiting for its release is allowed if the
// fault only holds lists and watches, since a release needs no filled cache.
func waitsForFaultedTenant(step scenario.Step, f *scenario.Fault) string {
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

// holdsOnlyCaches reports whether the fault hangs nothing but lists and watches. It assumes that every list fills a
// cache; the runner releases one that turns out not to.
func holdsOnlyCaches(f *scenario.Fault) bool {
	return f.Hang && len(f.Match.Verbs) > 0 && !slices.ContainsFunc(f.Match.Verbs, func(verb string) bool { return verb != "list" && verb != "watch" })
}

// needsToAct reports whether the step waits for the subject. A leave or a delete does not count, since it waits for a
// finalizer only once the subject is able to remove it.
func needsToAct(step scenario.Step) bool {
	return step.Expect != nil && step.Expect.Fired == "" && step.Expect.Kept == nil && step.Expect.Truthful == nil ||
		step.Depose != nil || step.Rewind != nil || step.Rollout != nil || step.Upgrade != nil || step.Assemble != nil || step.Dismantle != nil
}

// waitWhile returns an error if one of the steps waits for the subject, which cannot see them happen.
func waitWhile(where string, steps []scenario.Step) (unfair error) {
	scenario.Walk(steps, func(step scenario.Step) {
		if needsToAct(step) || step.Restart != "" {
			unfair = fmt.Errorf("%s is unfair %s: it waits for a subject that may be unable to act", step, where)
		}
	})
	return unfair
}
