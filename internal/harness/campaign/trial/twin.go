package trial

import (
	"cmp"
	"context"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/run"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// Two runs without faults show which fields vary by themselves. mostTwins must agree before a difference counts:
// where a count depends on timing, two often agree by chance.
const (
	fewestTwins = 2
	mostTwins   = 6
)

// twinKey names a scenario without its faults, whose runs many trials can share.
type twinKey struct {
	subject  *subject.Subject
	scenario string
	census   bool
	// withCalls is set where the text does not tell all that the steps do.
	withCalls *scenario.Scenario
}

// twin is what is kept of such a run.
type twin struct {
	counts   history.EndState
	contents map[string]history.Contents
	kinds    []kind
}

// recordBesideTwins records the scenario and, if its faults can interrupt a committed write, what it ends with
// without them. Twins beyond the fewest are run only to confirm a difference.
func (t trial) recordBesideTwins(ctx context.Context, shorter map[string]history.DumpSummary) (recording run.Recording, err error) {
	options := t.runOptions()
	options.OnStep, options.Baseline.ShorterDumps = t.options.OnStep, shorter
	if t.options.Hold != nil {
		options.BeforeStop = t.holdIfFailed
	}
	if interruptsWrites(t.scenario) {
		if err = t.compareWith(ctx, fewestTwins, &options.Baseline); err != nil {
			return recording, err
		}
		options.Census = len(options.Baseline.FaultFreeStates) > 0
	}
	recording, err = run.Record(ctx, t.env.Host, t.subject, t.profile, t.scenario, options)
	for n := fewestTwins + 1; err == nil && n <= mostTwins && !t.isRushed() && len(recording.History.FaultFreeStates) >= n-1 && check.Diverges(recording.History); n++ {
		err = t.compareWith(ctx, n, &recording.History.Baseline)
	}
	if err != nil || t.isRushed() || !onlyDiverges(check.Judge(recording.History, t.subject)) {
		return recording, err
	}
	// Chance may just as well have struck the run with faults.
	options.Baseline = recording.History.Baseline
	again, err := run.Record(ctx, t.env.Host, t.subject, t.profile, t.scenario, options)
	if err != nil || check.Judge(again.History, t.subject).Verdict != result.Pass {
		return recording, err
	}
	addNote(again.History, "an earlier run ended with other objects than those without faults, and this one did not")
	return again, nil
}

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
	twins, err := t.twins(ctx, n)
	baseline.FaultFreeStates, baseline.FaultFreeContents = nil, nil
	for _, twin := range twins {
		baseline.FaultFreeStates, baseline.FaultFreeContents = append(baseline.FaultFreeStates, twin.counts), append(baseline.FaultFreeContents, twin.contents)
	}
	return err
}

// twins returns all that are known, and at least n unless one did not run to its end.
func (t trial) twins(ctx context.Context, n int) ([]twin, error) {
	plain := &scenario.Scenario{Name: "fault-free", HTTP1: t.scenario.HTTP1 || t.options.HTTP1, Steps: withoutFaults(t.scenario.Steps)}
	// A history names a step by its line, which here is the position of the outermost one.
	for i := range plain.Steps {
		plain.Steps[i] = scenario.Rewrite(plain.Steps[i:i+1], func(step scenario.Step) []scenario.Step {
			step.Line = i + 1
			return []scenario.Step{step}
		})[0]
	}
	options := t.runOptions()
	options.Census = interruptsWrites(t.scenario)
	key := twinKey{t.subject, string(scenario.Print(plain)), options.Census, nil}
	if len(scenario.Calls(plain.Steps)) > 0 {
		key.withCalls = t.scenario
	}
	timeouts := cmp.Or(t.options.Timeouts, t.subject.Timeouts)
	if fault, _ := rotatingFault(t.scenario.Steps); fault != nil {
		options.Linger = timeouts.Quiet
	}
	for len(t.env.faultFree[key]) < n {
		// The first to confirm a difference waits as long as the run with faults has. What changes with time is then masked.
		if options.EndStateDelay = 0; len(t.env.faultFree[key]) == fewestTwins {
			options.EndStateDelay = timeouts.Released
		}
		recording, err := run.Record(ctx, t.env.Host, t.subject, t.profile, plain, options)
		if h := recording.History; err != nil || check.Judge(h, t.subject).CutShort {
			return t.env.faultFree[key], err
		}
		t.env.faultFree[key] = append(t.env.faultFree[key], twin{recording.History.EndState(), recording.History.EndContents(), kindsIn(recording)})
	}
	return t.env.faultFree[key], nil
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
