package explore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/report/plain"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// investigate reports a plan that failed. If its cause is new, it shrinks the plan and reports it in full. Otherwise it
// refers to the earlier failure. Only one worker investigates at a time, since the next failure may have the cause that
// is being shrunk.
func (w *worker) investigate(ctx context.Context, position int, plan *scenario.Scenario, res result.Scenario) error {
	w.investigating.Lock()
	defer w.investigating.Unlock()
	violation, known := firstUnexplained(w.causes, plan.Steps, res.Violations)
	if known != nil {
		return w.recording.Add(position, repeatOf(*known, res), nil)
	}
	w.recording.Console.Println(fmt.Sprintf("%s violates %s: shrinking its %s", plan.Name, violation.Check, stepCount(plan)))
	found, notes, err := w.minimise(ctx, &failure{scenario: plan, violation: *violation, result: res})
	for _, note := range res.Notes {
		if strings.HasPrefix(note, seenOncePrefix) && !slices.Contains(found.result.Notes, note) {
			notes = append(notes, note)
		}
	}
	found.result.Notes = append(found.result.Notes, notes...)
	if addErr := w.recording.Add(position, found.result, found.scenario); addErr != nil || err != nil {
		return errors.Join(err, addErr)
	}
	c := causeOf(found)
	for _, saved := range w.recording.Results() {
		if saved.Name == plan.Name {
			c.file = saved.File
		}
	}
	w.causes = append(w.causes, c)
	return nil
}

// noteCrash keeps a run that was made for shrinking, if it shows a new crash or data race.
func (w *worker) noteCrash(ran *scenario.Scenario, res result.Scenario) {
	res.Violations = slices.DeleteFunc(slices.Clone(res.Violations), func(v result.Violation) bool {
		return !needsNoRepeat(v) || slices.ContainsFunc(w.crashes, func(f failure) bool { return hasLike(f.result.Violations, v) })
	})
	if len(res.Violations) > 0 {
		w.crashes = append(w.crashes, failure{scenario: ran, violation: res.Violations[0], result: res})
	}
}

// reportCrashes adds a result for each crash or data race that shrinking met and the report does not have yet.
func (w *worker) reportCrashes(position int) (err error) {
	for i, f := range w.crashes {
		isNew := func(v result.Violation) bool {
			return !slices.ContainsFunc(w.recording.Results(), func(res result.Scenario) bool { return hasLike(res.Violations, v) })
		}
		if slices.ContainsFunc(f.result.Violations, isNew) {
			f.result.Notes = append(f.result.Notes, "met while shrinking "+f.result.Name)
			f.result.Name = fmt.Sprintf("%s-%s-%d", f.result.Name, f.violation.Check, i+1)
			err = errors.Join(err, w.recording.Add(position, f.result, f.scenario))
		}
	}
	w.crashes = nil
	return err
}

func repeatOf(c cause, res result.Scenario) result.Scenario {
	for i := range res.Violations {
		// Drop the details. The line numbers would refer to a scenario file that is not saved.
		v := &res.Violations[i]
		v.Evidence, v.Requests, v.Log, v.LikelyCause, v.Line = nil, nil, nil, "", 0
	}
	res.File, res.Notes = c.file, append(res.Notes, "taken for the same cause as "+c.plan)
	return res
}

// minimise shrinks a failure. Even if it is interrupted, what it returns has failed under the subject's own timeouts.
func (w *worker) minimise(ctx context.Context, original *failure) (found *failure, notes []string, err error) {
	if needsNoRepeat(original.violation) {
		again, err := anyTime(confirmingReplays, w.attempt(ctx, original.violation, false))(original.scenario)
		if err != nil {
			return original, []string{"shrinking was cut short"}, err
		}
		if again == nil {
			return original, []string{fmt.Sprintf("not shrunk, since it did not come again in %d replays", confirmingReplays)}, nil
		}
	}
	shrunk, err := shrinkReliably(original, w.attempt(ctx, original.violation, true), w.attempt(ctx, original.violation, false))
	if err != nil {
		return original, []string{"shrinking was cut short"}, err
	}
	found = shrunk.failure
	size := fmt.Sprintf("shrunk from %d to %s", countSteps(original.scenario.Steps), stepCount(found.scenario))
	switch {
	case shrunk.keptWhole:
		size = "not shrunk, since what was smaller than its " + stepCount(found.scenario) + " failed less often"
	case !shrunk.minimal:
		size += fmt.Sprintf(", when the search had used up its %d runs", maxShrinkRuns)
	case weight(found.scenario.Steps) == weight(original.scenario.Steps):
		size = "nothing smaller than its " + stepCount(found.scenario) + " failed"
	}
	return found, []string{size, fmt.Sprintf("violated %s in %d of %d replays (%d of them with shortened timeouts)",
		found.violation.Check, shrunk.failures, allReplays, shortReplays)}, nil
}

func (w *worker) attempt(ctx context.Context, wanted result.Violation, quick bool) attempt {
	return func(candidate *scenario.Scenario) (*failure, error) {
		timeouts := w.Subject.Timeouts
		if quick {
			timeouts = shortened(timeouts, w.latency, candidate.Steps)
		}
		described := *candidate
		described.Description = fmt.Sprintf("A violation of %s, found by explore with seed %d.", wanted.Check, w.Seed)
		ran, res, err := w.execute(ctx, &described, timeouts, "trying "+stepCount(candidate)+": ")
		w.noteCrash(ran, res)
		at := slices.IndexFunc(res.Violations, func(v result.Violation) bool { return isAlike(v, wanted) })
		if err != nil || at < 0 {
			return nil, err
		}
		return &failure{scenario: ran, violation: res.Violations[at], result: res}, nil
	}
}

func stepCount(s *scenario.Scenario) string { return plain.Count(countSteps(s.Steps), "step", "steps") }
