package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/history/live"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/session/objects"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/session/tenancy"
	"github.com/kubechurn/kubechurn/internal/harness/session/webhook"
)

// The subject's webhooks and admission policies may refuse what the harness does. It never goes round them, since the subject counts on them.
// It asks again, as a user would: a webhook judges by a cache, which may be behind.

// untilAdmitted returns the last denial if the time runs out.
func untilAdmitted(ctx context.Context, timeout time.Duration, write func() error) (err error) {
	if _, interruption := poll.Until(ctx, poll.After(timeout), func() (bool, error) {
		err = write()
		return !webhook.IsDenial(err), nil
	}); interruption != nil {
		return interruption
	}
	return err
}

// haltOnRefusal ends the steps, without blame, at a write that admission undid, or at a refusal that the scenario itself
// has brought about. It returns nil for any other error.
func (r *runner) haltOnRefusal(err error) error {
	if undone, isUndone := errors.AsType[*objects.UndoneError](err); isUndone {
		return notApplicable(undone.Error())
	}
	switch refusal := webhook.RefusalOf(err); {
	case refusal == nil:
	case !refusal.Denied && r.isAnyDown():
		return &halt{history.Halt{Cause: history.Unfit, Detail: "a webhook that fails closed forbids that change while the subject is down"}}
	case r.activeFaults() > 0 || r.cannotSee(""):
		return &halt{history.Halt{Cause: history.Obstructed, Detail: "a fault keeps a " + refusal.Kind + " from admitting the change: " + refusal.Message}}
	}
	return nil
}

// enter creates or joins a namespace. One that is never admitted has not been served.
func (r *runner) enter(ctx context.Context, namespace string, change func(context.Context, string) error) error {
	start, limit := time.Now(), r.Timeouts.Served
	if r.mayBeDelayed(namespace) {
		limit = r.Timeouts.Released
	}
	err := untilAdmitted(ctx, limit, func() error { return change(ctx, namespace) })
	refusal := webhook.RefusalOf(err)
	if refusal == nil || r.mayBeDelayed(namespace) && r.haltOnRefusal(err) != nil {
		return err
	}
	r.record(history.Outcome{Of: history.Admitted, Namespace: namespace, Resource: "namespaces", Want: "it admitted", Saw: refusal.Message, Waited: time.Since(start)})
	return errStopEarly
}

// mayBeDelayed reports whether a fault or a stop may keep a webhook from answering about the namespace. A fault on
// another tenant may only if it holds calls, since one of those may block the only worker.
func (r *runner) mayBeDelayed(namespace string) bool {
	holds := func(f model.FaultState) bool { return f.Active && f.Holds }
	return r.cannotSee(namespace) || len(r.faultsOn(namespace)) > 0 || slices.ContainsFunc(live.Ask(r.Recorder, (*model.State).Faults), holds)
}

// depart makes a leave or a deletion. A webhook may rightly want the tenant's work withdrawn first, and what looks like it.
func (r *runner) depart(ctx context.Context, t *tenant, limit tenancy.HoldLimit, change func() error) error {
	err := change()
	if !webhook.IsDenial(err) {
		return err
	}
	if err := r.dismissStranger(ctx, t); err != nil {
		return err
	}
	if own := slices.DeleteFunc(slices.Clone(t.live), func(j *job) bool { return j.Shared }); len(own) > 0 {
		if !r.wasRefused.Swap(true) {
			r.Recorder.Record(history.Event{Note: fmt.Sprintf("the work of %s was withdrawn before it could go: %s", t.namespace, webhook.RefusalOf(err).Message)})
		}
		err := r.withdraw(ctx, t, own)
		if t.keepsInputs = webhook.IsDenial(err); err != nil && !t.keepsInputs {
			return err
		}
	}
	return r.Namespaces.UntilAdmitted(ctx, t.namespace, limit, change)
}

// checkDelivered returns an error if a webhook could not be called for new work because the subject is down. Work that is
// given only after the start would not test what the step is for.
func (r *runner) checkDelivered(j *job) error {
	if j.Refusal() == nil {
		return nil
	}
	r.wasRefused.Store(true)
	if webhook.IsDenial(j.Refusal()) || !r.isAnyDown() {
		return nil
	}
	return j.Refusal()
}
