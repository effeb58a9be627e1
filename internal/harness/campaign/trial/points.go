package trial

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/run"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// A point of a sweep narrows the fault's match to one request, or one kind of request, that the subject sends without faults.

// seenRequest is a request in such a run.
type seenRequest struct {
	// Request has its replica number removed.
	history.Request
	inTenant, isOfInput bool
	// succeeded means that the API server carried it out, and changed that it was a write which had an effect.
	succeeded, changed bool
}

// point is a scenario.Point as a sweep has found it.
type point struct {
	scenario.Point
	// isFurther is false for the points that the default suite always tries: the first write of each kind, each kind of
	// read, and the watches of inputs.
	isFurther bool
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

// requestsIn lists the requests about objects in a run of numbered steps, in order. They are keyed by the step's position,
// which is 0 before the first. It ignores what was sent after the last.
func requestsIn(recording run.Recording) map[int][]seenRequest {
	answers := map[int64]*history.Response{}
	for _, e := range recording.History.Events {
		if e.Response != nil {
			answers[e.Response.Request] = e.Response
		}
	}
	requests := map[int][]seenRequest{}
	model.Replay(recording.History, func(s *model.State, e history.Event) {
		r := e.Request
		if r == nil || r.Resource == "" || r.IsForLease() || s.Step.Number > 0 && s.Step.Line == 0 {
			return
		}
		seen := seenRequest{Request: *r, isOfInput: slices.Contains(recording.Inputs, r.GroupResource())}
		seen.Process = history.ProcessOf(r.Process)
		_, seen.inTenant = s.Tenant(r.Namespace)
		if answer := answers[r.ID]; answer != nil && answer.WasCarriedOut() {
			seen.succeeded, seen.changed = true, r.IsWork() && !answer.Unchanged
		}
		requests[s.Step.Line] = append(requests[s.Step.Line], seen)
	})
	return requests
}

// knownPoints returns the sweep's points if the scenario names them or the survey shows them.
func (t trial) knownPoints(fault *scenario.Fault) (points []point, areKnown bool) {
	for _, named := range fault.Points {
		points = append(points, point{Point: named})
	}
	if points != nil {
		return points, true
	}
	if shared := t.options.Shared; shared != nil && shared.survey != nil && t.options.Generic && fault.Match.Namespace == "" {
		requests, areKnown := shared.survey.requestsFor(t.scenario.Steps, fault)
		return pointsAmong(requests, fault), areKnown
	}
	return nil, false
}

// findPoints returns the sweep's points, from a baseline run if need be. areKnown is false if that did not reach its
// end.
func (t trial) findPoints(ctx context.Context, fault *scenario.Fault, before int) (points []point, areKnown bool, err error) {
	if points, areKnown = t.knownPoints(fault); areKnown {
		return points, true, nil
	}
	baselineRuns, err := t.baselineRuns(ctx, t.faultFree(), 1)
	if err != nil || len(baselineRuns) == 0 {
		return nil, false, err
	}
	var requests []seenRequest
	for _, position := range slices.Sorted(maps.Keys(baselineRuns[0].requests)) {
		if position > before || reachesBack(fault.Each) {
			requests = append(requests, baselineRuns[0].requests[position]...)
		}
	}
	return pointsAmong(requests, fault), true, nil
}

// reachesBack is true of the sweeps over watches, since a watch that was opened before the fault can still be hit.
func reachesBack(each scenario.Sweep) bool {
	return each == scenario.EachInput || each == scenario.EachWatch
}

func (r seenRequest) isOf(each scenario.Sweep) bool {
	switch each {
	case scenario.EachWrite:
		return r.IsWork()
	case scenario.EachRead:
		return r.IsRead() && !r.IsWatch()
	case scenario.EachWatch:
		// An input that is polled has no watch.
		return r.IsWatch() || r.Verb == "list" && r.isOfInput
	}
	return (r.Verb == "list" || r.IsWatch()) && r.isOfInput
}

// pointsAmong returns the points that the fault can hit. Those that are not further come first, in alphabetical order. Of
// further watches, those of resources that the subject writes come first, and of further writes the earliest of each kind.
func pointsAmong(requests []seenRequest, fault *scenario.Fault) (points []point) {
	byKind, isWritten := map[string][]seenRequest{}, map[string]bool{}
	for _, r := range requests {
		if strings.Contains(fault.Match.Namespace, "$(") && r.inTenant {
			r.Namespace = fault.Match.Namespace
		}
		isWritten[r.GroupResource()+"/"] = isWritten[r.GroupResource()+"/"] || r.changed
		if r.isOf(fault.Each) && fault.Match.Matches(&r.Request) && fault.Effect().Fits(&r.Request) {
			name := describePoint(fault, scenario.Point{Match: r.kind(fault.Each)})
			byKind[name] = append(byKind[name], r)
		}
	}
	rank := map[*point]int{}
	var found []*point
	for _, name := range slices.Sorted(maps.Keys(byKind)) {
		first := byKind[name][0]
		for n, after := range occurrencesToHit(byKind[name], fault) {
			p := &point{scenario.Point{Match: first.kind(fault.Each), After: after}, n > 0}
			if rank[p] = n; fault.Each == scenario.EachWatch && !first.isOfInput {
				if p.isFurther, rank[p] = true, 1; !isWritten[p.Resource] {
					rank[p] = 2
				}
			}
			found = append(found, p)
		}
	}
	slices.SortStableFunc(found, func(a, b *point) int { return rank[a] - rank[b] })
	for _, p := range found {
		points = append(points, *p)
	}
	return points
}

// occurrencesToHit picks from the requests of one kind, and returns how many pass before each. Only a sweep over writes
// has more than one: every write that changed something. A failure of the first is tried even if that changed nothing,
// but a kill after it would only repeat the kill after the write before.
func occurrencesToHit(requests []seenRequest, fault *scenario.Fault) (after []int) {
	if fault.Each != scenario.EachWrite {
		return []int{0}
	}
	if !slices.ContainsFunc(requests, func(r seenRequest) bool { return r.succeeded }) {
		return nil
	}
	for i, r := range requests {
		if i == 0 && !fault.Effect().Kills || r.changed && !fault.Together {
			after = append(after, i)
		}
	}
	if after == nil && fault.Together {
		return []int{0}
	}
	return after
}

// kind matches all requests like this one, in whichever tenant.
func (r seenRequest) kind(each scenario.Sweep) (m scenario.Match) {
	m.Resource = r.GroupResource() + "/" + r.Subresource
	if !r.inTenant {
		m.Namespace, m.ClusterWide = r.Namespace, r.Namespace == ""
	}
	if !reachesBack(each) {
		m.Process, m.Verbs = r.Process, []string{r.Verb}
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

func describePoint(fault *scenario.Fault, point scenario.Point) string {
	m := narrowed(fault, point.Match)
	text := strings.TrimSpace(strings.Join(m.Verbs, " and ") + " " + strings.TrimSuffix(m.Resource, "/"))
	if m.Namespace != "" {
		text += " in " + m.Namespace
	}
	if m.Process != "" {
		text += " from " + m.Process
	}
	if point.After > 0 {
		text += fmt.Sprintf(" (number %d)", point.After+1)
	}
	return text
}

// wasAlwaysHit reports whether the named fault hit that point each time that it was armed. A leak that only some cycles
// feed may not show.
func wasAlwaysHit(h *history.History, fault string, point scenario.Point) bool {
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
