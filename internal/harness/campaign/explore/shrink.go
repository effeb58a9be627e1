package explore

import (
	"iter"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/vary"
)

// maxShrinkRuns bounds the runs that one search for a smaller scenario may make.
const maxShrinkRuns = 80

// failure is a run that violated the check in question.
type failure struct {
	scenario *scenario.Scenario
	// violation's line is one of scenario's.
	violation result.Violation
	result    result.Scenario
}

// attempt runs a scenario, and returns nil unless it fails the check in question.
type attempt func(*scenario.Scenario) (*failure, error)

// shrink returns the smallest failure that it finds, even with an error. It tries only scenarios that pass checkSteps
// and have no more races than the best so far. minimal means that every reduction of the result was tried.
func shrink(best *failure, try attempt) (_ *failure, minimal bool, err error) {
	tried := map[string]bool{}
	for progress := true; progress; {
		progress = false
		for steps := range reductions(best) {
			candidate := *best.scenario
			candidate.Steps = repair(steps)
			text := string(scenario.Print(&candidate))
			if tried[text] || !improves(candidate.Steps, best.scenario.Steps) {
				continue
			}
			if len(tried) == maxShrinkRuns {
				return best, false, nil
			}
			tried[text] = true
			smaller, err := try(&candidate)
			if err != nil {
				return best, false, err
			}
			if smaller != nil {
				best, progress = smaller, true
				break
			}
		}
	}
	return best, true, nil
}

func improves(candidate, best []scenario.Step) bool {
	return len(candidate) > 0 && weight(candidate) < weight(best) && countRaces(candidate) <= countRaces(best)
}

// weight measures the size of the steps. Every reduction lowers it, so shrinking ends.
func weight(steps []scenario.Step) (total int) {
	scenario.Walk(steps, func(step scenario.Step) {
		total += 2 + len(namespacesOf(step))
		if step.Expect != nil && step.Expect.For > 0 || step.Fault != nil && step.Fault.After > 0 {
			total++
		}
		if step.Vary != nil {
			total += len(step.Vary.Patches)
		}
	})
	return total
}

// repair drops the steps that have lost what they depend on, such as the leave of a tenant that no longer joins.
func repair(steps []scenario.Step) []scenario.Step {
	if checkSteps(steps) == nil {
		return steps
	}
	var kept []scenario.Step
	for _, step := range steps {
		if longer := append(kept, step); checkSteps(longer) == nil {
			kept = longer
		}
	}
	return kept
}

// reductions yields smaller versions of the failure's steps. Those that remove most come first, since each one that
// still fails costs a timeout.
func reductions(f *failure) iter.Seq[[]scenario.Step] {
	steps := f.scenario.Steps
	upToFailure := slices.DeleteFunc(slices.Clone(steps), func(step scenario.Step) bool {
		return f.violation.Line > 0 && step.Line > f.violation.Line
	})
	tidy := withoutRepetition(upToFailure)
	alone := rewrite(tidy, onlyFor(f.violation.Namespace))
	guesses := [][]scenario.Step{rewrite(alone, withoutFaults), alone, rewrite(tidy, withoutFaults), tidy, upToFailure}
	return slices.Values(slices.Concat(guesses, smallerLists(steps)))
}

// smallerLists removes runs of steps, the longest first, and then simplifies single steps.
func smallerLists(steps []scenario.Step) (lists [][]scenario.Step) {
	for size := len(steps) / 2; size > 2; size /= 2 {
		for at := 0; at+size <= len(steps); at += size {
			lists = append(lists, slices.Concat(steps[:at], steps[at+size:]))
		}
	}
	// A change can only be removed together with its expectation (2 steps), and a join and a leave together with both
	// of theirs (4 steps).
	for _, size := range []int{4, 2, 1} {
		for at := 0; at+size <= len(steps) && size < len(steps); at++ {
			lists = append(lists, slices.Concat(steps[:at], steps[at+size:]))
		}
	}
	for at, step := range steps {
		for _, simpler := range simplifications(step) {
			lists = append(lists, slices.Concat(steps[:at], simpler, steps[at+1:]))
		}
	}
	return lists
}

// simplifications returns simpler replacements for one step. It never shortens a fault or the time for which a former
// tenant is watched, because the shortest time that fails once is the least likely to fail again.
func simplifications(step scenario.Step) (options [][]scenario.Step) {
	offer := func(steps ...scenario.Step) { options = append(options, steps) }
	switch {
	case step.Parallel == nil && len(step.Inner()) == 1 && len(step.Inner()[0]) > 0:
		offer(step.Inner()[0]...)
		for _, inner := range smallerLists(step.Inner()[0]) {
			offer(step.WithInner([][]scenario.Step{inner}))
		}
	case step.Parallel != nil:
		options = append(options, step.Parallel...)
		offer(slices.Concat(step.Parallel...)...)
	case step.Fault != nil && step.Fault.After > 0:
		first := *step.Fault
		first.After = 0
		offer(scenario.Step{Fault: &first})
	case step.Vary != nil:
		for _, fewer := range vary.Halves(step.Vary.Patches) {
			offer(scenario.Step{Vary: &scenario.Vary{Namespaces: step.Vary.Namespaces, Probe: step.Vary.Probe, Patches: fewer}})
		}
	case step.Expect != nil && len(namespacesOf(step)) > 1:
		for _, namespace := range namespacesOf(step) {
			offer(onlyFor(namespace)(step)...)
		}
	}
	return options
}

// withoutRepetition merges consecutive expectations that the same tenants are served into a single plain one.
func withoutRepetition(steps []scenario.Step) (kept []scenario.Step) {
	for i, step := range steps {
		switch {
		case step.Expect == nil || step.Expect.Served == nil:
			kept = append(kept, step)
		case i == 0 || steps[i-1].Expect == nil || !slices.Equal(steps[i-1].Expect.Served, step.Expect.Served):
			kept = append(kept, scenario.Step{Expect: &scenario.Expect{Served: step.Expect.Served}})
		}
	}
	return kept
}

func rewrite(steps []scenario.Step, replace func(scenario.Step) []scenario.Step) (rewritten []scenario.Step) {
	for _, step := range steps {
		rewritten = append(rewritten, replace(step)...)
	}
	return rewritten
}

func withoutFaults(step scenario.Step) []scenario.Step {
	switch {
	case step.Gap != nil:
		return step.Gap.Steps
	case step.Rewind != nil, step.Depose != nil, step.Rollout != nil:
		return step.Inner()[0]
	case step.Fault != nil, step.Restart != "", step.Stop != nil, step.Start != "":
		return nil
	}
	return []scenario.Step{step}
}

// onlyFor returns a rewrite that drops the steps which concern only other namespaces. For "" it drops nothing.
func onlyFor(namespace string) func(scenario.Step) []scenario.Step {
	return func(step scenario.Step) []scenario.Step {
		concerned := namespacesOf(step)
		switch {
		case namespace == "" || len(concerned) == 0:
		case !slices.Contains(concerned, namespace):
			return nil
		case step.Expect != nil:
			step.Expect = new(*step.Expect)
			for _, named := range []*[]string{&step.Expect.Served, &step.Expect.Done, &step.Expect.Kept, &step.Expect.Truthful, &step.Expect.Released} {
				if *named != nil {
					*named = []string{namespace}
				}
			}
		}
		return []scenario.Step{step}
	}
}
