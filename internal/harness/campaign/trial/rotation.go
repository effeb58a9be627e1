package trial

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/run"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// kind is a kind of request that a run without faults showed.
type kind struct {
	// Request has no name, and names no replica.
	history.Request
	of       scenario.Sweep
	inTenant bool
	// lastIn is the position of the last outermost step in which it was sent.
	lastIn int
}

// kindsIn lists the writes that got through, and the lists and watches of inputs, up to the final settling.
func kindsIn(recording run.Recording) (kinds []kind) {
	succeeded := map[int64]bool{}
	for _, w := range recording.History.Writes() {
		succeeded[w.ID] = true
	}
	lastIn := map[kind]int{}
	model.Replay(recording.History, func(s *model.State, e history.Event) {
		r := e.Request
		if r == nil || s.Step.Number > 0 && s.Step.Line == 0 {
			return
		}
		k := kind{Request: *r, of: scenario.EachWrite}
		k.ID, k.Name, k.Selector, k.Process = 0, "", "", history.ProcessOf(r.Process)
		_, k.inTenant = s.Tenant(r.Namespace)
		if (r.Verb == "list" || r.IsWatch()) && slices.Contains(recording.Inputs, r.GroupResource()) {
			k.of = scenario.EachInput
		} else if !succeeded[r.ID] {
			return
		}
		lastIn[k] = s.Step.Line
	})
	for k, position := range lastIn {
		k.lastIn = position
		kinds = append(kinds, k)
	}
	return kinds
}

// narrow returns the match for this kind alone.
func (k kind) narrow(m scenario.Match) scenario.Match {
	m.Resource, m.Whole = k.FullResource(), true
	if !k.inTenant {
		m.Namespace, m.ClusterWide = k.Namespace, k.Namespace == ""
	}
	if k.of == scenario.EachWrite {
		m.Process, m.Verbs = k.Process, []string{k.Verb}
	}
	return m
}

func describeAim(m scenario.Match) string {
	text := strings.TrimSpace(strings.Join(m.Verbs, " and ") + " " + m.Resource)
	if m.Namespace != "" {
		text += " in " + m.Namespace
	}
	if m.Process != "" {
		text += " from " + m.Process
	}
	return text
}

// rotatingFault returns the fault that has each, if any, and how many outermost steps come before it without faults.
func rotatingFault(steps []scenario.Step) (fault *scenario.Fault, before int) {
	for i := range steps {
		scenario.Walk(steps[i:i+1], func(step scenario.Step) {
			if step.Fault != nil && step.Fault.Each != "" {
				fault = step.Fault
			}
		})
		if fault != nil {
			return fault, len(withoutFaults(steps[:i]))
		}
	}
	return nil, 0
}

// judgeEach runs the scenario for each kind of request in turn. It goes on after a failure, since another kind may show
// another finding, unless the caller wants only the first.
func (t trial) judgeEach(ctx context.Context, fault *scenario.Fault, before int) (result.Scenario, error) {
	twins, err := t.twins(ctx, 1)
	if err != nil {
		return result.Scenario{}, err
	}
	if len(twins) == 0 {
		// What goes wrong without faults is likely to show with them too.
		res, err := t.judgeOnce(ctx)
		if res.Verdict == result.Pass {
			res.Verdict, res.Reason = result.Inconclusive, "it does not run to its end without its faults, so its kinds of request are unknown"
		}
		return res, err
	}
	aims := map[string]scenario.Match{}
	for _, k := range twins[0].kinds {
		if strings.Contains(fault.Match.Namespace, "$(") && k.inTenant {
			k.Namespace = fault.Match.Namespace
		}
		if k.of == fault.Each && (k.of == scenario.EachInput || k.lastIn > before) && fault.Match.Matches(&k.Request) && fault.Effect().Fits(&k.Request) {
			aim := k.narrow(fault.Match)
			aims[describeAim(aim)] = aim
		}
	}
	if len(aims) == 0 {
		res := t.unfit(fmt.Sprintf(neverSends, fault.Name))
		if !t.options.Generic {
			res.Verdict, res.Inapplicable = result.Inconclusive, false
		}
		return res, nil
	}
	var turns []result.Scenario
	var tried []string
	for _, name := range slices.Sorted(maps.Keys(aims)) {
		res, err := t.aimedAt(aims[name]).judgeOnce(ctx)
		if res.Verdict == result.Fail {
			res.Notes = append(res.Notes, fmt.Sprintf("fault %s aimed at %s", fault.Name, name))
		}
		if err != nil || res.Verdict == result.Fail && (t.options.FailFast || t.isRushed()) {
			return res, err
		}
		if turns = append(turns, res); res.Verdict == result.Pass {
			tried = append(tried, name)
		}
	}
	res := merge(turns)
	res.Tried = tried
	return res, nil
}

func (t trial) aimedAt(aim scenario.Match) trial {
	narrowed := *t.scenario
	narrowed.Steps = scenario.Rewrite(narrowed.Steps, func(step scenario.Step) []scenario.Step {
		if step.Fault != nil && step.Fault.Each != "" {
			step.Fault = new(*step.Fault)
			step.Fault.Match = aim
		}
		return []scenario.Step{step}
	})
	t.scenario = &narrowed
	return t
}

// merge lets the turn that says least for the subject stand for all. One in which the fault did not fire says nothing.
func merge(turns []result.Scenario) result.Scenario {
	weight := func(res result.Scenario) int {
		switch {
		case res.Verdict == result.Fail:
			return 4
		case res.Verdict == result.Inconclusive:
			return 3
		case slices.ContainsFunc(res.Waived, func(v result.Violation) bool { return v.EndedScenario }):
			return 2
		case res.Verdict == result.Pass:
			return 1
		}
		return 0
	}
	merged := slices.MaxFunc(turns, func(a, b result.Scenario) int { return weight(a) - weight(b) })
	for _, turn := range turns {
		maps.DeleteFunc(merged.NotChecked, func(id, _ string) bool { return turn.NotChecked[id] == "" })
		for _, note := range turn.Notes {
			if !slices.Contains(merged.Notes, note) {
				merged.Notes = append(merged.Notes, note)
			}
		}
		merged.Excused = slices.Compact(slices.Sorted(slices.Values(slices.Concat(merged.Excused, turn.Excused))))
		merged = withFindingsOf(merged, violationsOf(turn))
	}
	return merged
}
