package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session"
	"github.com/kubechurn/kubechurn/internal/harness/session/launch"
	"github.com/kubechurn/kubechurn/internal/harness/session/objects"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// Observation is what became of one piece of work.
type Observation struct {
	Tenant, Name string
	// Made holds what the subject created, in order, and Inputs the work as it was afterwards.
	Made, Inputs []map[string]any
}

// Observe gives one tenant the inputs, and waits until the subject has written something and then gone quiet.
// A subject that does not yields a *PreflightError.
func Observe(parent context.Context, host *session.Host, s *subject.Subject, inputs []scenario.Object) (Observation, error) {
	opened, ctx, err := host.Open(parent, s, session.Options{})
	if err != nil {
		return Observation{}, err
	}
	defer opened.Recorder.WatchForPauses()()
	r := newRunner(opened, &Profile{})
	seen, cause := r.observe(ctx, inputs)
	if errors.Is(context.Cause(ctx), launch.ErrExited) {
		cause = exitOf(r.Recorder.History())
	}
	hints, paused := r.hints(), r.pauseError()
	if err := opened.Close(parent); err != nil || cause == nil {
		return seen, err
	}
	if paused != nil {
		return seen, paused
	}
	return seen, host.Explain(parent, &PreflightError{Subject: s.Name, Cause: cause, Hints: hints})
}

func (r *runner) observe(ctx context.Context, inputs []scenario.Object) (seen Observation, err error) {
	if err := r.Session.Start(ctx); err != nil {
		return seen, err
	}
	if err := r.joinFirst(ctx); err != nil {
		return seen, err
	}
	never := scenario.Object{"apiVersion": "v1", "kind": "ConfigMap", "metadata": scenario.Object{"name": "kubechurn-never"}}
	j, err := r.giveAs(ctx, preflightNamespace, &subject.Probe{Name: "sample", Apply: inputs, Expect: subject.ProbeExpect{Object: never}}, "")
	if err != nil {
		return seen, err
	}
	var lastWrite time.Duration
	if _, err := poll.Until(ctx, poll.After(r.Timeouts.Ready), func() (bool, error) {
		_, err := j.LookAndRetry(ctx)
		lastWrite = lastWriteIn(r.Recorder.History())
		return j.Refusal() == nil && lastWrite > j.givenAt && r.Recorder.Now() > lastWrite+4*r.Timeouts.Quiet, err
	}); err != nil || j.Refusal() != nil {
		return seen, errors.Join(err, j.Refusal())
	}
	if lastWrite <= j.givenAt {
		return seen, fmt.Errorf("it wrote nothing within %s of getting the sample, so a probe would have nothing to see. Unless the lines below give the cause: "+
			"its reconciler may do nothing yet, as in a new scaffold, or it may serve only namespaces with some label, in which case add such a Namespace to the sample", r.Timeouts.Ready)
	}
	var made []objects.Ref
	for _, creation := range session.Creations(r.Recorder.History()) {
		if creation.Resource.Resource != "events" && !slices.Contains(made, creation.Ref) {
			made = append(made, creation.Ref)
		}
	}
	seen = Observation{Tenant: preflightNamespace, Name: j.Name()}
	if seen.Made, err = r.contentsOf(ctx, made); err == nil {
		seen.Inputs, err = r.contentsOf(ctx, j.Own())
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

func (r *runner) contentsOf(ctx context.Context, refs []objects.Ref) (contents []map[string]any, err error) {
	for _, ref := range refs {
		object, err := r.Prober.Objects.Get(ctx, ref)
		if err != nil {
			return nil, err
		}
		if object != nil {
			contents = append(contents, object.Object)
		}
	}
	return contents, nil
}
