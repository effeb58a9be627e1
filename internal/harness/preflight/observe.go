package preflight

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/run"
	"github.com/kubechurn/kubechurn/internal/harness/session"
	"github.com/kubechurn/kubechurn/internal/harness/session/launch"
	"github.com/kubechurn/kubechurn/internal/harness/session/objects"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/session/probe"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// Observation is what became of one piece of work.
type Observation struct {
	Tenant, Name string
	// Made holds what the subject created, in order, and Inputs the work as it was afterwards.
	Made, Inputs []map[string]any
	// Poke is the change that the subject reacted to, if the inputs alone were not enough. Unpoked then holds the inputs
	// as they were before it.
	Poke    scenario.Object
	Unpoked []map[string]any
}

// Sample is what Observe gives a tenant.
type Sample struct {
	Inputs []scenario.Object
	// Pokes are changed inputs. They are applied one at a time, until an observation IsEnough.
	Pokes    []scenario.Object
	IsEnough func(Observation) bool
}

// Observe gives one tenant the sample, and waits until the subject has written something and then gone quiet.
// A subject that does not yields an *Error.
func Observe(parent context.Context, host *session.Host, s *subject.Subject, sample Sample) (Observation, error) {
	opened, ctx, err := host.Open(parent, s, session.Options{})
	if err != nil {
		return Observation{}, err
	}
	defer opened.Recorder.WatchForPauses()()
	a := &attempt{Driver: run.NewDriver(opened)}
	seen, cause := a.observe(ctx, sample)
	if errors.Is(context.Cause(ctx), launch.ErrExited) {
		cause = exitOf(a.Recorder.History())
	}
	hints, paused := a.hints(), a.pauseError()
	if err := opened.Close(parent); err != nil || cause == nil {
		return seen, err
	}
	if paused != nil {
		return seen, paused
	}
	return seen, host.Explain(parent, &Error{Subject: s.Name, Cause: cause, Hints: hints})
}

func (a *attempt) observe(ctx context.Context, sample Sample) (seen Observation, err error) {
	if _, err := a.StartFirst(ctx); err != nil {
		return seen, err
	}
	if err := a.Join(ctx, run.ProfileTenant); err != nil {
		return seen, err
	}
	never := scenario.Object{"apiVersion": "v1", "kind": "ConfigMap", "metadata": scenario.Object{"name": "kubechurn-never"}}
	givenAt, p := a.Recorder.Now(), &subject.Probe{Name: "sample", Apply: sample.Inputs, Expect: subject.Expectation{Object: never}}
	given, err := a.Give(ctx, run.ProfileTenant, p)
	if err != nil {
		return seen, err
	}
	w := given[0]
	if seen, err = a.awaitReaction(ctx, w, givenAt, a.Timeouts.Ready); err != nil || w.Refusal() != nil {
		return seen, errors.Join(err, w.Refusal())
	}
	for _, poke := range sample.Pokes {
		if sample.IsEnough(seen) {
			break
		}
		before, pokedAt := seen.Inputs, a.Recorder.Now()
		// The server may refuse the new text, and then the next poke is tried.
		if p.Poke = []scenario.Object{poke}; w.Update(ctx) != nil || w.Refusal() != nil {
			continue
		}
		if seen, err = a.awaitReaction(ctx, w, pokedAt, a.Timeouts.Released); err != nil {
			return seen, err
		}
		seen.Poke, seen.Unpoked = poke, before
	}
	if lastWriteIn(a.Recorder.History()) <= givenAt {
		return seen, fmt.Errorf("it wrote nothing within %s of getting the sample, nor when that was changed, so a probe would have nothing to see. Unless the lines below give the cause: "+
			"its reconciler may do nothing yet, as in a new scaffold, or it may serve only namespaces with some label, in which case add such a Namespace to the sample", a.Timeouts.Ready)
	}
	return seen, nil
}

// awaitReaction waits until the subject has written something since that time and gone quiet, or the limit has passed.
func (a *attempt) awaitReaction(ctx context.Context, w *probe.Work, since, limit time.Duration) (seen Observation, err error) {
	if _, err := poll.Until(ctx, poll.After(limit), func() (bool, error) {
		_, err := w.LookAndRemind(ctx)
		lastWrite := lastWriteIn(a.Recorder.History())
		return w.Refusal() == nil && lastWrite > since && a.Recorder.Now() > lastWrite+4*a.Timeouts.Quiet, err
	}); err != nil {
		return seen, err
	}
	var made []objects.Ref
	for _, creation := range session.Creations(a.Recorder.History()) {
		if creation.Resource.Resource != "events" && !slices.Contains(made, creation.Ref) {
			made = append(made, creation.Ref)
		}
	}
	seen = Observation{Tenant: run.ProfileTenant, Name: w.Name()}
	if seen.Made, err = a.contentsOf(ctx, made); err == nil {
		seen.Inputs, err = a.contentsOf(ctx, w.Own())
	}
	return seen, err
}

func lastWriteIn(h *history.History) (at time.Duration) {
	for _, e := range h.Events {
		if e.Request != nil && e.Request.IsWork() {
			at = e.At
		}
	}
	return at
}

func (a *attempt) contentsOf(ctx context.Context, refs []objects.Ref) (contents []map[string]any, err error) {
	for _, ref := range refs {
		object, err := a.Prober.Objects.Get(ctx, ref)
		if err != nil {
			return nil, err
		}
		if object != nil {
			contents = append(contents, object.Object)
		}
	}
	return contents, nil
}
