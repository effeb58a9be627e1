package trial

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// A fault with `each` is a sweep: the scenario is run for each kind of request that the subject sends, with the fault
// aimed at that kind. Such a kind is a point of the sweep.

// maxPointsTogether bounds the points that one run hits. A reconcile that meets them all fails that often in a row,
// and a correct subject doubles its back-off each time.
const maxPointsTogether = 6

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

// sweep is the state of one sweep's runs.
type sweep struct {
	trial
	fault   *scenario.Fault
	results []result.Scenario
	// passed names the points that passed. failed holds a point for each finding that fails the scenario.
	passed []string
	failed []scenario.Match
	// failedTogether holds the groups of points with a finding that none of them has alone.
	failedTogether [][]scenario.Match
}

// judgeSweep runs the scenario for each point, and merges the results.
func (t trial) judgeSweep(ctx context.Context, fault *scenario.Fault, before int) (result.Scenario, error) {
	points, areKnown, err := t.findPoints(ctx, fault, before)
	switch {
	case err != nil:
		return result.Scenario{}, err
	case !areKnown:
		// Run the scenario as it is, which will probably show why.
		res, err := t.judgeWithCrashReruns(ctx)
		if res.Verdict == result.Pass {
			res.Verdict, res.Reason = result.Inconclusive, "it does not run to its end without its faults, so its kinds of request are unknown"
		}
		return res, err
	case len(points) == 0:
		res := t.inapplicable(fmt.Sprintf(neverSends, fault.Name))
		if !t.options.Generic {
			res.Verdict, res.Inapplicable = result.Inconclusive, false
		}
		return res, nil
	}
	s := &sweep{trial: t, fault: fault}
	for group := range slices.Chunk(points, pointsPerRun(fault, len(points))) {
		if err := s.try(ctx, group); err != nil {
			return result.Scenario{}, err
		}
	}
	res := merge(s.results)
	switch res.Tried = s.passed; {
	case len(s.failed) > 0 && len(s.failedTogether) == 0:
		res.Narrowed = t.aimedAt(s.failed...).replayFile(false)
	case len(s.failed) == 0 && len(s.failedTogether) == 1:
		res.Narrowed = t.aimedAt(s.failedTogether[0]...).replayFile(true)
	}
	return res, nil
}

// pointsPerRun divides that many points evenly among the fewest runs.
func pointsPerRun(fault *scenario.Fault, points int) int {
	if !fault.Together {
		return 1
	}
	runs := (points + maxPointsTogether - 1) / maxPointsTogether
	return (points + runs - 1) / runs
}

// try runs a group of points together. It goes through them one by one only where that shows anything but a clean pass,
// so that a finding names its point.
func (s *sweep) try(ctx context.Context, group []scenario.Match) error {
	if len(group) == 1 || s.isOver() {
		return s.tryAlone(ctx, group)
	}
	unconfirmed := s.aimedAt(group...)
	unconfirmed.options.OnFailure, unconfirmed.options.Hold = Stop, nil
	res, err := unconfirmed.judgeWithCrashReruns(ctx)
	if err != nil {
		return err
	}
	if res.Verdict == result.Pass && len(res.Waived) == 0 {
		var missed []scenario.Match
		for _, point := range group {
			if wasAlwaysHit(res.History, s.fault.Name, point) {
				s.passed = append(s.passed, describePoint(s.fault, point))
			} else {
				missed = append(missed, point)
			}
		}
		s.results = append(s.results, res)
		return s.tryAlone(ctx, missed)
	}
	if err := s.tryAlone(ctx, group); err != nil || s.isOver() || !slices.ContainsFunc(res.Violations, s.isNew) {
		return err
	}
	// No point shows this finding alone, so it takes several faults, if it can be confirmed.
	res, err = s.aimedAt(group...).judgeWithCrashReruns(ctx)
	if slices.ContainsFunc(res.Violations, s.isNew) {
		s.failedTogether = append(s.failedTogether, group)
	}
	s.results = append(s.results, res)
	return err
}

func (s *sweep) tryAlone(ctx context.Context, points []scenario.Match) error {
	for _, point := range points {
		if s.isOver() {
			break
		}
		res, err := s.aimedAt(point).judgeWithCrashReruns(ctx)
		if err != nil {
			return err
		}
		switch res.Verdict {
		case result.Pass:
			s.passed = append(s.passed, describePoint(s.fault, point))
		case result.Fail:
			res.Notes = append(res.Notes, fmt.Sprintf("fault %s aimed at %s", s.fault.Name, describePoint(s.fault, point)))
			if slices.ContainsFunc(res.Violations, s.isNew) {
				s.failed = append(s.failed, point)
			}
		}
		s.results = append(s.results, res)
	}
	return nil
}

// isOver reports whether a point has failed, and the caller wants no further findings.
func (s *sweep) isOver() bool {
	return s.options.OnFailure != FindAll && (len(s.failed) > 0 || len(s.failedTogether) > 0)
}

func (s *sweep) isNew(v result.Violation) bool {
	return !slices.ContainsFunc(s.results, func(earlier result.Scenario) bool { return hasFinding(earlier.Violations, v) })
}

// aimedAt returns the trial with its sweep narrowed to those points.
func (t trial) aimedAt(points ...scenario.Match) trial {
	fault, _ := sweepFault(t.scenario.Steps)
	if len(points) == 1 {
		t.activity = ", with the fault at " + describePoint(fault, points[0])
	}
	t.scenario = withSweep(t.scenario, func(edited *scenario.Fault) {
		if edited.Points = points; len(points) == 1 {
			edited.Match, edited.Points = narrowed(fault, points[0]), nil
		}
	})
	return t
}

// replayFile prints the narrowed scenario. For one point, its fault is a plain one.
func (t trial) replayFile(together bool) []byte {
	replay := withSweep(t.scenario, func(fault *scenario.Fault) {
		if fault.Together = together; fault.Points == nil {
			fault.Each = ""
		}
	})
	replay.HTTP1 = replay.HTTP1 || t.options.HTTP1
	return scenario.Print(replay)
}

// withSweep returns a copy of the scenario, in which edit has changed the fault that has `each`.
func withSweep(sc *scenario.Scenario, edit func(*scenario.Fault)) *scenario.Scenario {
	edited := *sc
	edited.Steps = scenario.Rewrite(sc.Steps, func(step scenario.Step) []scenario.Step {
		if step.Fault != nil && step.Fault.Each != "" {
			step.Fault = new(*step.Fault)
			edit(step.Fault)
		}
		return []scenario.Step{step}
	})
	return &edited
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
