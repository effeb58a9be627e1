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

// A fault with `each` is a sweep: the scenario is run once for each kind of request that the subject sends, with the
// fault aimed at that kind alone. requestKind is one such kind, as a baseline run showed it.
type requestKind struct {
	// Request has its ID, object name, selector and replica number removed.
	history.Request
	of       scenario.Sweep
	inTenant bool
	// lastIn is the position of the last top-level step during which the request was sent.
	lastIn int
}

// requestKindsIn lists the kinds of request in a run: the writes that succeeded, and the lists and watches of input
// resources. It ignores what was sent after the scenario's last step.
func requestKindsIn(recording run.Recording) (kinds []requestKind) {
	succeeded := map[int64]bool{}
	for _, w := range recording.History.Writes() {
		succeeded[w.ID] = true
	}
	lastIn := map[requestKind]int{}
	model.Replay(recording.History, func(s *model.State, e history.Event) {
		r := e.Request
		if r == nil || s.Step.Number > 0 && s.Step.Line == 0 {
			return
		}
		k := requestKind{Request: *r, of: scenario.EachWrite}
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

// narrow restricts a fault's match to this kind of request.
func (k requestKind) narrow(m scenario.Match) scenario.Match {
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

// sweepFault returns the scenario's fault that has `each`, or nil. before is the number of top-level steps that precede
// it in the baseline run.
func sweepFault(steps []scenario.Step) (fault *scenario.Fault, before int) {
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

// judgeSweep runs the scenario once for each kind of request that the fault matches, and merges the results. Unless the
// caller wants only the first failure, it continues after one, since another kind may show another finding.
func (t trial) judgeSweep(ctx context.Context, fault *scenario.Fault, before int) (result.Scenario, error) {
	baselineRuns, err := t.baselineRuns(ctx, 1)
	if err != nil {
		return result.Scenario{}, err
	}
	if len(baselineRuns) == 0 {
		// The baseline run did not reach its end. Run the scenario as it is, which will probably show why.
		res, err := t.judgeWithCrashReruns(ctx)
		if res.Verdict == result.Pass {
			res.Verdict, res.Reason = result.Inconclusive, "it does not run to its end without its faults, so its kinds of request are unknown"
		}
		return res, err
	}
	aims := map[string]scenario.Match{}
	for _, k := range baselineRuns[0].kinds {
		if strings.Contains(fault.Match.Namespace, "$(") && k.inTenant {
			k.Namespace = fault.Match.Namespace
		}
		if k.of == fault.Each && (k.of == scenario.EachInput || k.lastIn > before) && fault.Match.Matches(&k.Request) && fault.Effect().Fits(&k.Request) {
			aim := k.narrow(fault.Match)
			aims[describeAim(aim)] = aim
		}
	}
	if len(aims) == 0 {
		res := t.inapplicable(fmt.Sprintf(neverSends, fault.Name))
		if !t.options.Generic {
			res.Verdict, res.Inapplicable = result.Inconclusive, false
		}
		return res, nil
	}
	var results []result.Scenario
	var tried []string
	for _, name := range slices.Sorted(maps.Keys(aims)) {
		res, err := t.aimedAt(aims[name]).judgeWithCrashReruns(ctx)
		if res.Verdict == result.Fail {
			res.Notes = append(res.Notes, fmt.Sprintf("fault %s aimed at %s", fault.Name, name))
		}
		if err != nil || res.Verdict == result.Fail && t.options.OnFailure != FindAll {
			return res, err
		}
		if results = append(results, res); res.Verdict == result.Pass {
			tried = append(tried, name)
		}
	}
	res := merge(results)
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

// merge returns the worst result of a sweep's runs, with the findings and notes of all. A run in which the fault never
// fired ranks lowest, since it tested nothing.
func merge(results []result.Scenario) result.Scenario {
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
	merged := slices.MaxFunc(results, func(a, b result.Scenario) int { return weight(a) - weight(b) })
	for _, other := range results {
		maps.DeleteFunc(merged.NotChecked, func(id, _ string) bool { return other.NotChecked[id] == "" })
		for _, note := range other.Notes {
			if !slices.Contains(merged.Notes, note) {
				merged.Notes = append(merged.Notes, note)
			}
		}
		merged.Excused = slices.Compact(slices.Sorted(slices.Values(slices.Concat(merged.Excused, other.Excused))))
		merged = withFindingsOf(merged, violationsOf(other))
	}
	return merged
}
