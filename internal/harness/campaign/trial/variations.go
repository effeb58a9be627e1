package trial

import (
	"context"
	"fmt"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/vary"
)

// A vary step without patches stands for each input that the CRD's schema suggests. Most are harmless, so one run gives
// several. Apart from a crash, only a finding that one input shows alone counts, since two odd inputs may rightly contend for one object.

const inputsTogether = 12

func isOpenVary(step scenario.Step) bool { return step.Vary != nil && step.Vary.Patches == nil }

// variations returns all the inputs that the scenario's open vary step stands for, and those of the trial's share.
func (t trial) variations() (all, own []vary.Input) {
	open, _ := scenario.Find(t.scenario.Steps, isOpenVary)
	for i, p := range t.subject.Tenant.Probes {
		if open.Vary.Probe == "" || open.Vary.Probe == p.Name {
			inputs := vary.Inputs(t.subject, &t.subject.Tenant.Probes[i])
			all, own = append(all, inputs...), append(own, shareOf(t.options.Share, inputs, func(in vary.Input) bool { return len(in.Patches) == 1 })...)
		}
	}
	return all, own
}

func (t trial) hasVariations() bool {
	all, _ := t.variations()
	return len(all) > 0
}

// giving returns the trial with those inputs in place of its open vary step.
func (t trial) giving(inputs ...vary.Input) trial {
	return t.withSteps(scenario.Rewrite(t.scenario.Steps, func(step scenario.Step) (steps []scenario.Step) {
		if !isOpenVary(step) {
			return []scenario.Step{step}
		}
		for _, in := range inputs {
			steps = append(steps, scenario.Step{Vary: &scenario.Vary{Namespaces: step.Vary.Namespaces, Probe: in.Probe, Patches: in.Patches}, Line: step.Line})
		}
		return steps
	}))
}

// glance judges one run, and confirms nothing.
func (t trial) glance(ctx context.Context) (result.Scenario, error) {
	t.options.OnFailure, t.options.Hold, t.options.Share = Stop, nil, Share{}
	return t.judge(ctx)
}

func (t trial) judgeVariations(ctx context.Context) (result.Scenario, error) {
	all, inputs := t.variations()
	if len(inputs) == 0 {
		return t.inapplicable(t.options.Share.whyEmpty()), nil
	}
	v := &variationSweep{trial: t}
	for group := range slices.Chunk(inputs, inputsTogether) {
		if err := v.try(ctx, group); err != nil {
			return result.Scenario{}, err
		}
	}
	if v.admitted == 0 && !slices.ContainsFunc(v.results, func(res result.Scenario) bool { return len(violationsOf(res)) > 0 }) {
		return t.inapplicable("a dry run refused every unusual input"), nil
	}
	res := merge(v.results)
	if res.Sweep = (result.Sweep{Points: len(all), Run: len(inputs), Covered: v.admitted}); v.culprits == 1 {
		res.Narrowed = v.replay
	}
	return res, nil
}

type variationSweep struct {
	trial
	results []result.Scenario
	// withoutAny is the result of a run with no unusual input, once one was needed.
	withoutAny *result.Scenario
	// admitted counts the inputs that the subject was given, and culprits those with a finding of their own. replay is the
	// scenario of the last of those.
	admitted, culprits int
	replay             []byte
	// fatal holds the shrunk inputs that ended a run. Later inputs leave their fields alone, and so can show what else is wrong.
	fatal []vary.Input
}

func (v *variationSweep) try(ctx context.Context, group []vary.Input) error {
	if group = v.withoutFatalFields(group); len(group) == 0 || v.culprits > 0 && v.options.OnFailure != FindAll {
		return nil
	}
	res, err := v.giving(group...).glance(ctx)
	if err != nil {
		return err
	}
	if len(violationsOf(res)) > 0 && v.withoutAny == nil {
		plain, err := v.giving().glance(ctx)
		if err != nil {
			return err
		}
		v.withoutAny, v.results = &plain, append(v.results, plain)
	}
	// A crash keeps the other inputs from showing anything, even if it is known.
	isDueToInputs := slices.ContainsFunc(violationsOf(res), func(found result.Violation) bool {
		return !hasFinding(violationsOf(*v.withoutAny), found) && (res.CutShort || !v.isKnown(found))
	})
	if isDueToInputs && len(group) > 1 {
		if err := v.try(ctx, group[:len(group)/2]); err != nil {
			return err
		}
		err := v.try(ctx, group[len(group)/2:])
		v.keepCrashes(res)
		return err
	}
	v.admitted += variedIn(res.History)
	if isDueToInputs && hasNewFinding(res, v.results) {
		return v.shrink(ctx, group[0], res)
	}
	v.results = append(v.results, res)
	return nil
}

func (v *variationSweep) withoutFatalFields(group []vary.Input) (left []vary.Input) {
	for _, in := range group {
		for _, fatal := range v.fatal {
			in = in.Without(fatal)
		}
		if len(in.Patches) > 0 {
			left = append(left, in)
		}
	}
	return left
}

// keepCrashes reports the crashes and data races of a group that no part of it has repeated. No mix of inputs excuses those.
func (v *variationSweep) keepCrashes(res result.Scenario) {
	res.Violations = slices.DeleteFunc(slices.Clone(res.Violations), func(found result.Violation) bool {
		return found.Check != check.Crash && found.Check != check.DataRace || v.isKnown(found)
	})
	if len(res.Violations) > 0 {
		v.results, v.culprits, v.replay = append(v.results, res), v.culprits+1, nil
	}
}

func (v *variationSweep) isKnown(found result.Violation) bool {
	return slices.ContainsFunc(v.results, func(res result.Scenario) bool { return hasFinding(violationsOf(res), found) })
}

// shrink drops halves of an input's patches for as long as it still fails, and reports what is left.
func (v *variationSweep) shrink(ctx context.Context, in vary.Input, res result.Scenario) error {
	for progress := true; progress; {
		progress = false
		for _, fewer := range vary.Halves(in.Patches) {
			smaller := vary.Input{Probe: in.Probe, Patches: fewer}
			again, err := v.giving(smaller).glance(ctx)
			if err != nil {
				return err
			}
			if progress = hasNewFinding(again, v.results); progress {
				in, res = smaller, again
				break
			}
		}
	}
	for i := range res.Violations {
		if found := &res.Violations[i]; !v.isKnown(*found) {
			found.Evidence = slices.Insert(slices.Clone(found.Evidence), 0, fmt.Sprintf("the input of probe %s had %s", in.Probe, in.Describe()))
		}
	}
	if res.CutShort {
		v.fatal = append(v.fatal, in)
	}
	v.results, v.culprits, v.replay = append(v.results, res), v.culprits+1, v.giving(in).printed()
	return nil
}

// variedIn counts the steps that gave an unusual input.
func variedIn(h *history.History) int {
	steps := map[int]bool{}
	if h != nil {
		model.Replay(h, func(s *model.State, e history.Event) {
			if e.Applied != nil && e.Applied.Varied > 0 {
				steps[s.Step.Number] = true
			}
		})
	}
	return len(steps)
}
