package trial

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/run"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// A point of a sweep is a match that narrows the fault's own to one kind of request that the subject sends without faults.

// requestKind is one such kind.
type requestKind struct {
	// Request has its ID, object name, selector and replica number removed.
	history.Request
	of       scenario.Sweep
	inTenant bool
}

// numbered gives each step the position of its top-level step as its line, by which a history identifies it.
func numbered(steps []scenario.Step) []scenario.Step {
	steps = slices.Clone(steps)
	for i := range steps {
		steps[i] = scenario.Rewrite(steps[i:i+1], func(step scenario.Step) []scenario.Step {
			step.Line = i + 1
			return []scenario.Step{step}
		})[0]
	}
	return steps
}

// requestKindsIn lists the kinds of request in a run of numbered steps: the writes that succeeded, and the lists and
// watches of input resources. They are keyed by the step's position, which is 0 before the first. It ignores what was
// sent after the last.
func requestKindsIn(recording run.Recording) map[int][]requestKind {
	succeeded := map[int64]bool{}
	for _, w := range recording.History.Writes() {
		succeeded[w.ID] = true
	}
	kinds := map[int][]requestKind{}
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
		if !slices.Contains(kinds[s.Step.Line], k) {
			kinds[s.Step.Line] = append(kinds[s.Step.Line], k)
		}
	})
	return kinds
}

// knownPoints returns the sweep's points if the scenario names them or the survey shows them.
func (t trial) knownPoints(fault *scenario.Fault) (points []scenario.Match, areKnown bool) {
	if len(fault.Points) > 0 {
		return fault.Points, true
	}
	if shared := t.options.Shared; shared != nil && shared.survey != nil && t.options.Generic && fault.Match.Namespace == "" {
		kinds, areKnown := shared.survey.kindsFor(t.scenario.Steps, fault)
		return pointsAmong(kinds, fault), areKnown
	}
	return nil, false
}

// findPoints returns the sweep's points, from a baseline run if need be. areKnown is false if that did not reach its
// end.
func (t trial) findPoints(ctx context.Context, fault *scenario.Fault, before int) (points []scenario.Match, areKnown bool, err error) {
	if points, areKnown = t.knownPoints(fault); areKnown {
		return points, true, nil
	}
	baselineRuns, err := t.baselineRuns(ctx, 1)
	if err != nil || len(baselineRuns) == 0 {
		return nil, false, err
	}
	var kinds []requestKind
	for position, inStep := range baselineRuns[0].kinds {
		// A watch that was opened before the fault can still be hit.
		if position > before || fault.Each == scenario.EachInput {
			kinds = append(kinds, inStep...)
		}
	}
	return pointsAmong(kinds, fault), true, nil
}

// pointsAmong returns a point for each kind that the fault can hit, in alphabetical order.
func pointsAmong(kinds []requestKind, fault *scenario.Fault) (points []scenario.Match) {
	byName := map[string]scenario.Match{}
	for _, k := range kinds {
		if strings.Contains(fault.Match.Namespace, "$(") && k.inTenant {
			k.Namespace = fault.Match.Namespace
		}
		if k.of == fault.Each && fault.Match.Matches(&k.Request) && fault.Effect().Fits(&k.Request) {
			byName[describePoint(fault, k.point())] = k.point()
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		points = append(points, byName[name])
	}
	return points
}

// point matches this kind of request, in whichever tenant.
func (k requestKind) point() (m scenario.Match) {
	m.Resource = k.GroupResource() + "/" + k.Subresource
	if !k.inTenant {
		m.Namespace, m.ClusterWide = k.Namespace, k.Namespace == ""
	}
	if k.of == scenario.EachWrite {
		m.Process, m.Verbs = k.Process, []string{k.Verb}
	}
	return m
}

// narrowed returns the fault's match, with what the point sets in place of its own.
func narrowed(fault *scenario.Fault, point scenario.Match) scenario.Match {
	m := fault.Match
	m.Process, m.Resource = cmp.Or(point.Process, m.Process), cmp.Or(point.Resource, m.Resource)
	if point.Namespace != "" || point.ClusterWide {
		m.Namespace, m.ClusterWide = point.Namespace, point.ClusterWide
	}
	if point.Verbs != nil {
		m.Verbs = point.Verbs
	}
	return m
}

func describePoint(fault *scenario.Fault, point scenario.Match) string {
	m := narrowed(fault, point)
	text := strings.TrimSpace(strings.Join(m.Verbs, " and ") + " " + strings.TrimSuffix(m.Resource, "/"))
	if m.Namespace != "" {
		text += " in " + m.Namespace
	}
	if m.Process != "" {
		text += " from " + m.Process
	}
	return text
}

// wasAlwaysHit reports whether the named fault hit that point each time that it was armed. A leak that only some cycles
// feed may not show.
func wasAlwaysHit(h *history.History, fault string, point scenario.Match) bool {
	// A name with $(CYCLE) is known only by what comes before that.
	prefix, _, hasVariable := strings.Cut(fault, "$(")
	armings, hitIn := 0, map[int]bool{}
	model.Replay(h, func(s *model.State, e history.Event) {
		switch f := e.Fault; {
		case f == nil, f.Name != fault && (!hasVariable || !strings.HasPrefix(f.Name, prefix)):
		case f.Phase == history.Armed:
			armings++
		case f.Phase == history.Hit && s.Request(f.Request) != nil && point.Matches(s.Request(f.Request)):
			hitIn[armings] = true
		}
	})
	return armings > 0 && len(hitIn) == armings
}
