package trial

import (
	"context"
	"fmt"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// A fault with `each` is a sweep: the scenario is run for each write, or each kind of read, that the subject sends, with
// the fault aimed at that. Such a target is a point of the sweep.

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
	failed []scenario.Point
	// failedTogether holds the groups of points with a finding that none of them has alone.
	failedTogether [][]scenario.Point
	// covered counts the points that a run has hit and judged.
	covered int
}

// judgeSweep runs the scenario for each point, and merges the results.
func (t trial) judgeSweep(ctx context.Context, fault *scenario.Fault, before int) (result.Scenario, error) {
	all, areKnown, err := t.findPoints(ctx, fault, before)
	points := t.options.Share.ofPoints(all)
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
	case len(points) == 0 && len(all) > 0:
		return t.inapplicable(t.options.Share.whyEmpty()), nil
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
	switch res.Tried, res.Sweep = s.passed, (result.Sweep{Points: len(all), Run: len(points), Covered: s.covered}); {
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
func (s *sweep) try(ctx context.Context, group []scenario.Point) error {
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
		var missed []scenario.Point
		for _, point := range group {
			if wasAlwaysHit(res.History, s.fault.Name, point) {
				s.passed, s.covered = append(s.passed, describePoint(s.fault, point)), s.covered+1
			} else {
				missed = append(missed, point)
			}
		}
		s.results = append(s.results, res)
		return s.tryAlone(ctx, missed)
	}
	if err := s.tryAlone(ctx, group); err != nil || s.isOver() || !hasNewFinding(res, s.results) {
		return err
	}
	// No point shows this finding alone, so it takes several faults, if it can be confirmed.
	res, err = s.aimedAt(group...).judgeWithCrashReruns(ctx)
	if hasNewFinding(res, s.results) {
		s.failedTogether = append(s.failedTogether, group)
	}
	s.results = append(s.results, res)
	return err
}

func (s *sweep) tryAlone(ctx context.Context, points []scenario.Point) error {
	for _, point := range points {
		if s.isOver() {
			break
		}
		res, err := s.aimedAt(point).judgeWithCrashReruns(ctx)
		if err != nil {
			return err
		}
		if wasJudged(res) {
			s.covered++
		}
		switch res.Verdict {
		case result.Pass:
			s.passed = append(s.passed, describePoint(s.fault, point))
		case result.Fail:
			res.Notes = append(res.Notes, fmt.Sprintf("fault %s aimed at %s", s.fault.Name, describePoint(s.fault, point)))
			if hasNewFinding(res, s.results) {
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

// aimedAt returns the trial with its sweep narrowed to those points.
func (t trial) aimedAt(points ...scenario.Point) trial {
	fault, _ := sweepFault(t.scenario.Steps)
	if len(points) == 1 {
		t.activity += ", with the fault at " + describePoint(fault, points[0])
	}
	t.scenario = withSweep(t.scenario, func(edited *scenario.Fault) {
		if edited.Points = points; len(points) == 1 {
			edited.Match, edited.After, edited.Points = narrowed(fault, points[0].Match), max(fault.After, points[0].After), nil
		}
	})
	return t
}

// replayFile prints the narrowed scenario. For one point, its fault is a plain one.
func (t trial) replayFile(together bool) []byte {
	t.scenario = withSweep(t.scenario, func(fault *scenario.Fault) {
		if fault.Together = together; fault.Points == nil {
			fault.Each = ""
		}
	})
	return t.printed()
}

func (t trial) printed() []byte {
	replay := *t.scenario
	replay.HTTP1 = replay.HTTP1 || t.options.HTTP1
	return scenario.Print(&replay)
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
