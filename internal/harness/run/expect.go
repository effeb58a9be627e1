package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/gather"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session"
	"github.com/kubechurn/kubechurn/internal/harness/session/objects"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/session/probe"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile"
)

// ExpectServed gives members fresh work, and waits for all their results.
func (r *runner) ExpectServed(ctx context.Context, e *scenario.Expect) error {
	return r.expectOfEach(ctx, e.Served, e, r.expectServed)
}

// ExpectDone waits for the results of the work that members already have.
func (r *runner) ExpectDone(ctx context.Context, e *scenario.Expect) error {
	return r.expectOfEach(ctx, e.Done, e, r.expectDone)
}

// ExpectKept sees that members keep their finished results.
func (r *runner) ExpectKept(ctx context.Context, e *scenario.Expect) error {
	return r.expectOfEach(ctx, e.Kept, e, r.expectKept)
}

// ExpectReleased sees that the subject has let go of namespaces that are no members.
func (r *runner) ExpectReleased(ctx context.Context, e *scenario.Expect) error {
	return r.expectOfEach(ctx, e.Released, e, func(ctx context.Context, namespace string, e *scenario.Expect) error {
		if r.Subject.Tenant.Join.Everyone() && r.Namespaces.Exists(namespace) {
			return r.expectInputsReleased(ctx, namespace, e)
		}
		return r.expectReleased(ctx, namespace, e)
	})
}

func (r *runner) expectOfEach(ctx context.Context, namespaces []string, e *scenario.Expect, expect func(context.Context, string, *scenario.Expect) error) error {
	if err := forEach(ctx, namespaces, func(ctx context.Context, namespace string) error { return expect(ctx, namespace, e) }); err != nil {
		return err
	}
	return r.collect(ctx, gather.InPassing)
}

// ExpectPresent waits for an object, or for a URL to give an answer.
func (r *runner) ExpectPresent(ctx context.Context, e *scenario.Expect) error {
	target, err := r.Prober.Target(subject.Expectation{Object: e.Object, That: e.That, HTTP: e.HTTP}, "", r.Prober.Lookup)
	if err != nil {
		return err
	}
	return r.expectCondition(ctx, e, condition{target: target, want: target.Want(), there: true, namespace: namespaceIn(e.Object), within: r.Timeouts.Served})
}

// ExpectAbsent waits until no object matches a pattern.
func (r *runner) ExpectAbsent(ctx context.Context, e *scenario.Expect) error {
	pattern, err := r.Prober.Pattern(e.Absent, e.That, "", r.Prober.Lookup)
	if err != nil {
		return err
	}
	if err := r.refuseImpossible(ctx, pattern); err != nil {
		return err
	}
	target := r.Prober.ObjectTarget(pattern)
	return r.expectCondition(ctx, e, condition{target: target, want: target.WantGone(), namespace: pattern.Namespace, within: r.Timeouts.Released})
}

func namespaceIn(object scenario.Object) string {
	metadata, _ := object["metadata"].(map[string]any)
	namespace, _ := metadata["namespace"].(string)
	return namespace
}

// refuseImpossible refuses a pattern that would be absent whatever the subject did.
func (r *runner) refuseImpossible(ctx context.Context, pattern objects.Placed) error {
	if name := pattern.Namespace; name != "" && !r.Namespaces.WasMade(name) {
		ref := objects.NamespaceRef(name)
		namespace, err := r.Prober.Objects.Get(ctx, ref)
		if err != nil {
			return err
		}
		if namespace == nil && !slices.Contains(r.Prober.Objects.Written(), ref) &&
			!slices.ContainsFunc(session.Creations(r.Recorder.History()), func(c session.Creation) bool { return c.Ref == ref }) {
			return fmt.Errorf("no %s can match: there has never been a namespace %q%s", pattern, name, yamlfile.Suggest(name, r.Namespaces.Made()))
		}
	}
	return r.Prober.Objects.CheckFields(ctx, pattern)
}

// condition is a scenario's own expectation of an object or a URL.
type condition struct {
	target          probe.Target
	there           bool
	want, namespace string
	within          time.Duration
}

func (r *runner) expectCondition(ctx context.Context, e *scenario.Expect, c condition) (err error) {
	outcome := history.Outcome{Of: history.ScenarioCondition, Want: c.want, Namespace: c.namespace, Absent: !c.there}
	outcome.Resource, outcome.Object = c.target.Address()
	holds := func() (bool, error) {
		sight, err := c.target.Look(ctx)
		if sight.IsMistaken && !c.there {
			return false, fmt.Errorf("that could be true of no object, since it mixes types: saw %s", sight.Saw)
		}
		outcome.Saw, outcome.Field = sight.Saw, sight.Field
		return sight.Done == c.there && err == nil, err
	}

	start := time.Now()
	outcome.Met, err = poll.Until(ctx, poll.After(cmp.Or(e.Within, c.within)), holds)
	if outcome.Met && e.For > 0 {
		outcome.Want, outcome.Held = outcome.Want+" for "+e.For.String(), true
		outcome.Met, err = r.holdsFor(ctx, c.namespace, e.For, holds)
	}
	if err != nil {
		return err
	}
	outcome.Waited = time.Since(start)
	r.record(outcome)
	return nil
}

// holdsFor counts the span from when the subject hears again after faults that are over. Under a fault that is not,
// the scenario means the time as it is.
func (r *runner) holdsFor(ctx context.Context, namespace string, span time.Duration, holds func() (bool, error)) (held bool, err error) {
	if r.activeFaults() == 0 {
		if _, err := poll.Until(ctx, poll.After(r.Timeouts.Served), func() (bool, error) {
			held, err = holds()
			return !held || r.isSilenceMeaningful(namespace), err
		}); err != nil || !held {
			return false, err
		}
	}
	return poll.Throughout(ctx, span, holds)
}
