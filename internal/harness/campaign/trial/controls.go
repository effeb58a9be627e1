package trial

import (
	"context"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/run"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// These runs are made only once a history looks wrong, to show whether the subject does the same when nothing troubles it.

// addRewritesAtRest runs the scenario up to the rest in which a result was changed, and then leaves the subject alone.
func (t trial) addRewritesAtRest(ctx context.Context, h *history.History) (err error) {
	violations := check.NeedlessWrites(h)
	if len(t.unwaived(violations)) == 0 || t.options.OnFailure == Stop {
		return nil
	}
	// What another scenario has shown holds here too.
	h.RewritesAtRest = t.options.Shared.knownRewritesAtRest()
	if violations = t.unwaived(check.NeedlessWrites(h)); t.isSettled(violations) {
		return nil
	}
	step := restBefore(h, violations[0].Step)
	if h.RewritesAtRest, err = t.rewritesAtRest(ctx, step, t.timeToFinish()); err == nil && check.HasSingleDisruption(h.RewritesAtRest) {
		// It is either late work, or the first of a series. A rest three times as long holds a second.
		h.RewritesAtRest, err = t.rewritesAtRest(ctx, step, 3*t.timeToFinish())
	}
	if err != nil {
		return err
	}
	t.options.Shared.keepRewritesAtRest(slices.Clone(h.RewritesAtRest))
	t.options.Shared.confirm(violations, check.NeedlessWrites(h))
	return nil
}

func (t trial) rewritesAtRest(ctx context.Context, step int, length time.Duration) ([]history.Rewrite, error) {
	t.activity = ", left alone"
	options := t.runOptions()
	options.RestAt, options.RestFor = step, length
	alone, err := run.Record(ctx, t.env.Host, t.subject, t.profile, t.scenario, options)
	if err != nil {
		return nil, err
	}
	rewrites := []history.Rewrite{}
	for _, e := range alone.History.Events {
		if e.Step != nil && e.Step.Number == step {
			rewrites = rewrites[:0]
		} else if e.Rewrite != nil {
			rewrites = append(rewrites, *e.Rewrite)
		}
	}
	return rewrites, nil
}

// restBefore returns the step that began the latest rest, up to that step.
func restBefore(h *history.History, step int) (began int) {
	current := 0
	for _, e := range h.Events {
		if e.Step != nil {
			current = e.Step.Number
		} else if e.Rest != nil && e.Rest.Despite != "" && current <= step {
			began = current
		}
	}
	return began
}

// addFaultFreeWaits times the work of a run in which no tenant is in trouble.
func (t trial) addFaultFreeWaits(ctx context.Context, h *history.History) error {
	if !check.SeemsToDelayBystanders(h, t.profile.ReactionTime) || len(scenario.Calls(t.scenario.Steps)) > 0 {
		return nil
	}
	calm := *t.scenario
	calm.Steps, t.activity = withoutTrouble(calm.Steps), ", without the trouble"
	recording, err := run.Record(ctx, t.env.Host, t.subject, t.profile, &calm, t.runOptions())
	if err == nil {
		h.FaultFreeWaits = check.MeanWaits(recording.History)
	}
	return err
}
