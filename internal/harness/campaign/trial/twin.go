package trial

import (
	"context"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/run"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// mostTwins must agree before a difference counts. Where a count depends on timing, two often agree by chance.
const mostTwins = 6

// twinKey names a scenario without its faults, whose end states many trials can share.
type twinKey struct {
	subject  *subject.Subject
	scenario string
}

// recordBesideTwins records the scenario and, if its faults can interrupt a committed write, what it ends with
// without them. One such twin is enough while the end states agree. More are run only to confirm a difference.
func (t trial) recordBesideTwins(ctx context.Context, shorter map[string]history.DumpSummary) (recording run.Recording, err error) {
	options := t.runOptions()
	options.OnStep, options.Baseline.ShorterDumps = t.options.OnStep, shorter
	if interruptsWrites(t.scenario) {
		if options.Baseline.FaultFreeStates, err = t.faultFreeStates(ctx, 1); err != nil {
			return recording, err
		}
		options.Census = len(options.Baseline.FaultFreeStates) > 0
	}
	recording, err = run.Record(ctx, t.env.Host, t.subject, t.profile, t.scenario, options)
	most := mostTwins
	if t.isRushed() {
		most = 2
	}
	for n := 2; err == nil && n <= most && len(recording.History.FaultFreeStates) == n-1 && check.Diverges(recording.History); n++ {
		recording.History.FaultFreeStates, err = t.faultFreeStates(ctx, n)
	}
	return recording, err
}

func interruptsWrites(sc *scenario.Scenario) (interrupts bool) {
	scenario.Walk(sc.Steps, func(step scenario.Step) {
		interrupts = interrupts || step.Fault != nil && step.Fault.Effect().MayCommit
	})
	return interrupts
}

// faultFreeStates returns the end states of n twins, or of fewer if one did not run to its end.
func (t trial) faultFreeStates(ctx context.Context, n int) ([]history.EndState, error) {
	plain := &scenario.Scenario{Name: "fault-free", HTTP1: t.scenario.HTTP1 || t.options.HTTP1, Steps: withoutFaults(t.scenario.Steps)}
	key := twinKey{t.subject, string(scenario.Print(plain))}
	options := t.runOptions()
	options.Census = true
	for len(t.env.faultFree[key]) < n {
		twin, err := run.Record(ctx, t.env.Host, t.subject, t.profile, plain, options)
		if err != nil || check.Judge(twin.History, t.subject).CutShort {
			return t.env.faultFree[key], err
		}
		t.env.faultFree[key] = append(t.env.faultFree[key], twin.History.EndState())
	}
	return t.env.faultFree[key][:n:n], nil
}

func withoutFaults(steps []scenario.Step) []scenario.Step {
	var plain []scenario.Step
	for _, step := range steps {
		switch {
		case step.Fault != nil, step.Heal != "", step.Expect != nil && step.Expect.Fired != "":
			continue
		case step.Gap != nil:
			plain = append(plain, withoutFaults(step.Gap.Steps)...)
			continue
		case step.Repeat != nil:
			step.Repeat = &scenario.Repeat{Times: step.Repeat.Times, Steps: withoutFaults(step.Repeat.Steps)}
		case step.Parallel != nil:
			step.Parallel = slices.Clone(step.Parallel)
			for i, branch := range step.Parallel {
				step.Parallel[i] = withoutFaults(branch)
			}
		}
		plain = append(plain, step)
	}
	return plain
}
