package run

import (
	"cmp"
	"context"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

func (r *runner) expect(ctx context.Context, e *scenario.Expect) (err error) {
	switch {
	case e.Fired != "":
		return r.expectFired(ctx, e)
	case e.Served != nil:
		err = forEach(ctx, e.Served, func(ctx context.Context, namespace string) error { return r.expectServed(ctx, namespace, e) })
	case e.Released != nil:
		err = forEach(ctx, e.Released, func(ctx context.Context, namespace string) error { return r.expectReleased(ctx, namespace, e) })
	default:
		return r.expectCondition(ctx, e)
	}
	if err != nil {
		return err
	}
	return r.sample(ctx)
}

// expectCondition is a scenario's own expectation of an object or a URL.
func (r *runner) expectCondition(ctx context.Context, e *scenario.Expect) error {
	object, absent := e.Object, e.Absent != nil
	if absent {
		object = e.Absent
	}
	target, err := r.Prober.Target(object, e.HTTP, "", r.Prober.Lookup)
	if err != nil {
		return err
	}
	outcome := history.Outcome{Of: history.ScenarioCondition, Want: target.Want()}
	timeout := r.subject.Timeouts.Served
	if absent {
		outcome.Want, timeout = target.WantGone(), r.subject.Timeouts.Released
	}
	if metadata, isMap := object["metadata"].(map[string]any); isMap {
		outcome.Namespace, _ = metadata["namespace"].(string)
	}
	holds := func() (bool, error) {
		sight, err := target.Look(ctx)
		outcome.Saw = sight.Saw
		return sight.Done != absent && err == nil, err
	}

	start := time.Now()
	outcome.Met, err = poll.Until(ctx, poll.After(cmp.Or(e.Within, timeout)), holds)
	if outcome.Met && e.For > 0 {
		outcome.Want += " for " + e.For.String()
		outcome.Met, err = poll.Throughout(ctx, e.For, holds)
	}
	if err != nil {
		return err
	}
	outcome.Waited = time.Since(start)
	r.record(outcome)
	return nil
}
