package trial

import (
	"cmp"
	"context"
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

// A baseline run is the scenario without its faults. The state-diverged check compares the end state of the run with
// faults to those of the baseline runs. It needs threshold.MinBaselineRuns of them to see which fields vary anyway. A
// difference counts only once threshold.MaxBaselineRuns agree, since two often agree by chance on a count that depends
// on timing.

// baselineKey identifies a scenario without its faults. Trials with the same key share their baseline runs.
type baselineKey struct {
	subject  *subject.Subject
	scenario string
	census   bool
	// withCalls is set if the steps call Go functions, which the scenario's text does not show.
	withCalls *scenario.Scenario
}

// baselineRun is what is kept of a baseline run: its end state, and the kinds of request in it.
type baselineRun struct {
	counts   history.EndState
	contents map[string]history.Contents
	kinds    map[int][]requestKind
}

// recordWithBaseline runs and records the scenario. If a fault can interrupt a write that was committed, it first makes
// the baseline runs and puts their end states in the history. It makes more than the minimum only to confirm a
// difference. shorter holds the goroutine dumps of an earlier, shorter run, if there was one.
func (t trial) recordWithBaseline(ctx context.Context, shorter map[string]history.DumpSummary) (recording run.Recording, err error) {
	options := t.runOptions()
	options.Baseline.ShorterDumps = shorter
	if t.options.Hold != nil {
		options.BeforeStop = t.holdIfFailed
	}
	if interruptsWrites(t.scenario) {
		if err = t.compareWith(ctx, threshold.MinBaselineRuns, &options.Baseline); err != nil {
			return recording, err
		}
		options.Census = len(options.Baseline.FaultFreeStates) > 0
	}
	recording, err = run.Record(ctx, t.env.Host, t.subject, t.profile, t.scenario, options)
	if t.options.OnFailure == Stop {
		return recording, err
	}
	for n := threshold.MinBaselineRuns + 1; err == nil && n <= threshold.MaxBaselineRuns && len(recording.History.FaultFreeStates) >= n-1 && check.Diverges(recording.History); n++ {
		err = t.compareWith(ctx, n, &recording.History.Baseline)
	}
	if err != nil || !check.Diverges(recording.History) {
		return recording, err
	}
	first := check.Judge(recording.History, t.subject)
	if !onlyDiverges(first) || t.options.Shared.hasConfirmed(first.Violations) {
		return recording, nil
	}
	// The run with faults may be the one that differed by chance, or that had not finished, so repeat it once.
	options.Baseline, options.EndStateDelay = recording.History.Baseline, t.timeToFinish()
	again, err := run.Record(ctx, t.env.Host, t.subject, t.profile, t.scenario, options)
	if err != nil {
		return recording, err
	}
	if second := check.Judge(again.History, t.subject); second.Verdict != result.Pass {
		t.options.Shared.confirm(first.Violations, second.Violations)
		return recording, nil
	}
	addNote(again.History, "an earlier run ended with other objects than those without faults, and this one did not")
	return again, nil
}

// timeToFinish is how long a correct subject may take to reach its end state. One that polls may act only that late.
func (t trial) timeToFinish() time.Duration {
	return max(t.timeouts().Served, t.timeouts().Released)
}

func (t trial) timeouts() subject.Timeouts { return cmp.Or(t.options.Timeouts, t.subject.Timeouts) }

func onlyDiverges(res result.Scenario) bool {
	return len(res.Violations) > 0 && !slices.ContainsFunc(res.Violations, func(v result.Violation) bool { return v.Check != check.StateDiverged })
}

func addNote(h *history.History, note string) {
	h.Events = append(h.Events, history.Event{At: h.Events[len(h.Events)-1].At, Note: note})
}

func interruptsWrites(sc *scenario.Scenario) (interrupts bool) {
	scenario.Walk(sc.Steps, func(step scenario.Step) {
		interrupts = interrupts || step.Fault != nil && step.Fault.Effect().MayCommit
	})
	return interrupts
}

func (t trial) compareWith(ctx context.Context, n int, baseline *history.Baseline) error {
	baselineRuns, err := t.baselineRuns(ctx, n)
	baseline.FaultFreeStates, baseline.FaultFreeContents = nil, nil
	for _, baselineRun := range baselineRuns {
		baseline.FaultFreeStates, baseline.FaultFreeContents = append(baseline.FaultFreeStates, baselineRun.counts), append(baseline.FaultFreeContents, baselineRun.contents)
	}
	return err
}

// baselineRuns returns the scenario's baseline runs, and makes more until there are n. It returns fewer if one does not
// reach its end.
func (t trial) baselineRuns(ctx context.Context, n int) ([]baselineRun, error) {
	plain := &scenario.Scenario{Name: "fault-free", HTTP1: t.scenario.HTTP1 || t.options.HTTP1, Steps: numbered(withoutFaults(t.scenario.Steps))}
	t.activity = ", without faults"
	options := t.runOptions()
	options.Census = interruptsWrites(t.scenario)
	key := baselineKey{t.subject, string(scenario.Print(plain)), options.Census, nil}
	if len(scenario.Calls(plain.Steps)) > 0 {
		key.withCalls = t.scenario
	}
	if fault, _ := sweepFault(t.scenario.Steps); fault != nil {
		options.Linger = t.timeouts().Quiet
	}
	// Only the first runs are shared between control planes. Those that confirm a difference are made on this one, so
	// that whatever differs between two of them drops out.
	if len(t.env.baselines[key]) < threshold.MinBaselineRuns {
		shared := t.options.Shared.baselineFor(key)
		shared.Lock()
		defer shared.Unlock()
		if len(shared.runs) > len(t.env.baselines[key]) {
			t.env.baselines[key] = slices.Clone(shared.runs)
		}
		defer func() {
			shared.runs = slices.Clone(t.env.baselines[key][:min(len(t.env.baselines[key]), threshold.MinBaselineRuns)])
		}()
	}
	for len(t.env.baselines[key]) < n {
		// The first extra run waits before it reads the end state. Fields that only change with time then differ
		// between baseline runs, and are ignored.
		if options.EndStateDelay = 0; len(t.env.baselines[key]) == threshold.MinBaselineRuns {
			options.EndStateDelay = t.timeToFinish()
		}
		recording, err := run.Record(ctx, t.env.Host, t.subject, t.profile, plain, options)
		if h := recording.History; err != nil || check.Judge(h, t.subject).CutShort {
			return t.env.baselines[key], err
		}
		t.env.baselines[key] = append(t.env.baselines[key], baselineRun{recording.History.EndState(), recording.History.EndContents(), requestKindsIn(recording)})
	}
	return t.env.baselines[key], nil
}

func withoutFaults(steps []scenario.Step) []scenario.Step {
	return scenario.Rewrite(steps, func(step scenario.Step) []scenario.Step {
		switch {
		case step.Fault != nil, step.Heal != "", step.Expect != nil && step.Expect.Fired != "":
			return nil
		case step.Gap != nil:
			return step.Gap.Steps
		}
		return []scenario.Step{step}
	})
}
