package trial

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/run"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/threshold"
)

// recordWithBaseline runs and records the scenario, and adds to its history what other runs must show for it to be judged.
// shorter holds the goroutine dumps of an earlier, shorter run, if there was one.
func (t trial) recordWithBaseline(ctx context.Context, shorter map[string]history.DumpSummary) (recording run.Recording, err error) {
	options := t.runOptions()
	options.Baseline.ShorterDumps = shorter
	if t.options.Hold != nil {
		options.BeforeStop = t.holdIfFailed
	}
	if recording, err = t.recordAndCompare(ctx, options); err != nil {
		return recording, err
	}
	return recording, cmp.Or(t.addRewritesAtRest(ctx, recording.History), t.addFaultFreeWaits(ctx, recording.History))
}

// needsOwnBaseline reports whether the scenario is likely to end unlike the preflight, or to hide a fault by ending like it.
// Its baseline runs are then made first, so that its own run can wait for a difference to go.
func (t trial) needsOwnBaseline() bool {
	steps := t.scenario.Steps
	return scenario.Has(steps, interruptsWrites) ||
		scenario.Has(steps, disturbs) && len(scenario.Calls(steps)) == 0 && scenario.Has(steps, func(step scenario.Step) bool { return edits(step) || step.Update != nil || upgrades(step) })
}

func (t trial) recordAndCompare(ctx context.Context, options run.Options) (recording run.Recording, err error) {
	b, isFirst := t.faultFree(), t.needsOwnBaseline()
	options.Census = scenario.Has(t.scenario.Steps, disturbs) || scenario.Has(t.scenario.Steps, edits)
	if isFirst {
		err = t.compareWith(ctx, b, threshold.MinBaselineRuns, &options.Baseline)
		options.Census, options.ServeAtEnd = len(options.Baseline.FaultFreeStates) > 0, b.servesAtEnd
	}
	if err == nil {
		recording, err = run.Record(ctx, t.env.Host, t.subject, t.profile, t.scenario, options)
	}
	if err != nil || len(recording.History.EndState()) == 0 {
		return recording, err
	}
	if !isFirst {
		b.census, b.servesAll, b.servedAtEnd = true, false, recording.ServedAtEnd
		if !scenario.Has(t.scenario.Steps, disturbs) {
			b.steps, b.createdSo = withoutEdits(b.steps), recording.Changed
		}
		options.ServeAtEnd = b.servesAtEnd
		recording, err = t.compareAfterwards(ctx, b, recording, options)
	}
	if err != nil || t.options.OnFailure == Stop {
		return recording, err
	}
	return t.confirmDivergence(ctx, b, recording, options)
}

// compareAfterwards makes only as many baseline runs as it takes to explain the end state. If a difference remains, the
// scenario runs again, since its first run did not know what to wait for.
func (t trial) compareAfterwards(ctx context.Context, b baseline, first run.Recording, options run.Options) (run.Recording, error) {
	h := first.History
	if b.createdSo == nil && t.compareWithPreflight(h) {
		return first, nil
	}
	h.DropEndStates()
	// A test's own functions are not called again unasked, and a change that may be refused need not end as if created so.
	if len(scenario.Calls(b.steps)) > 0 || slices.ContainsFunc(slices.Concat(slices.Collect(maps.Values(b.createdSo))...), mayBeRefused) {
		return first, nil
	}
	for n := 1; n <= threshold.MinBaselineRuns && (n == 1 || check.Differs(h)); n++ {
		err := t.compareWith(ctx, b, n, &h.Baseline)
		if failed, isFailure := errors.AsType[*createdSoError](err); isFailure {
			return failed.inPlaceOf(first), nil
		} else if err != nil {
			return first, err
		}
	}
	if t.isSettled(check.Divergences(h)) {
		return first, nil
	}
	options.Baseline = h.Baseline
	again, err := run.Record(ctx, t.env.Host, t.subject, t.profile, t.scenario, options)
	switch {
	case err != nil, onlyDiverges(check.Judge(h, t.subject)):
		return again, err
	case len(check.Divergences(again.History)) == 0:
		// The first run has other violations to show, and its end state was read too early.
		h.DropEndStates()
	}
	return first, nil
}

func mayBeRefused(c *subject.Change) bool { return !c.IsPromised() }

// isSettled reports whether violations need no further run: there are none, or each is waived or confirmed already.
func (t trial) isSettled(violations []result.Violation) bool {
	counting := t.unwaived(violations)
	return len(counting) == 0 || t.options.Shared.hasConfirmed(counting)
}

func (t trial) confirmDivergence(ctx context.Context, b baseline, recording run.Recording, options run.Options) (_ run.Recording, err error) {
	h := recording.History
	for n := threshold.MinBaselineRuns + 1; err == nil && n <= threshold.MaxBaselineRuns && len(h.FaultFreeStates) >= n-1 && !t.isSettled(check.Divergences(h)); n++ {
		err = t.compareWith(ctx, b, n, &h.Baseline)
	}
	if failed, isFailure := errors.AsType[*createdSoError](err); isFailure {
		return failed.inPlaceOf(recording), nil
	}
	divergences := check.Divergences(h)
	if err != nil || t.isSettled(divergences) {
		return recording, err
	}
	// The run with faults may be the one that differed by chance, or that had not finished, so repeat it once.
	options.Baseline, options.EndStateDelay = h.Baseline, t.timeToFinish()
	again, err := run.Record(ctx, t.env.Host, t.subject, t.profile, t.scenario, options)
	if err != nil {
		return recording, err
	}
	if repeated := check.Divergences(again.History); len(repeated) > 0 || len(again.History.EndState()) == 0 {
		t.options.Shared.confirm(divergences, repeated)
		return recording, nil
	}
	if onlyDiverges(check.Judge(h, t.subject)) {
		recording = again
	} else {
		// The first run has other violations to show.
		h.DropEndStates()
	}
	addNote(recording.History, "one run ended with other objects than its baseline runs, and a repeat did not")
	return recording, nil
}

// timeToFinish is how long a correct subject may take to reach its end state. One that polls may act only that late.
func (t trial) timeToFinish() time.Duration {
	return max(t.timeouts().Served, t.timeouts().Released)
}

func (t trial) timeouts() subject.Timeouts { return cmp.Or(t.options.Timeouts, t.subject.Timeouts) }

func needsOtherRuns(v result.Violation) bool {
	return v.Check == check.StateDiverged || v.Check == check.NeedlessWrite
}

// onlyDiverges reports whether the end state differs, and nothing else is certain to be wrong.
func onlyDiverges(res result.Scenario) bool {
	return slices.ContainsFunc(res.Violations, func(v result.Violation) bool { return v.Check == check.StateDiverged }) &&
		!slices.ContainsFunc(res.Violations, func(v result.Violation) bool { return !needsOtherRuns(v) })
}

func addNote(h *history.History, note string) {
	h.Events = append(h.Events, history.Event{At: h.Events[len(h.Events)-1].At, Note: note})
}
