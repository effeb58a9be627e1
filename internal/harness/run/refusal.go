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

// excuseRefusal ends the steps, without blame, at a write that admission undid, or at a refusal that the scenario itself
// has brought about. It returns nil for any other error.
func (r *runner) excuseRefusal(err error) error {
	if undone, isUndone := errors.AsType[*objects.UndoneError](err); isUndone {
		return unfit(undone.Error())
	}
	switch refusal := webhook.RefusalOf(err); {
	case refusal == nil:
	case !refusal.Denied && r.isAnyDown():
		return &halt{history.Halt{Cause: history.Unfit, Detail: "a webhook that fails closed forbids that change while the subject is down"}}
	case r.activeFaults() > 0 || r.isBlind(""):
		return &halt{history.Halt{Cause: history.Obstructed, Detail: "a fault keeps a " + refusal.Kind + " from admitting the change: " + refusal.Message}}
	}
	return nil
}

// enter creates or joins a namespace. One that is never admitted has not been served.
func (r *runner) enter(ctx context.Context, namespace string, change func(context.Context, string) error) error {
	start, patience := time.Now(), r.Timeouts.Served
	if r.mayBeHeldUp(namespace) {
		patience = r.Timeouts.Released
	}
	err := untilAdmitted(ctx, patience, func() error { return change(ctx, namespace) })
	refusal := webhook.RefusalOf(err)
	if refusal == nil || r.mayBeHeldUp(namespace) && r.excuseRefusal(err) != nil {
		return err
	}
	r.record(history.Outcome{Of: history.Admitted, Namespace: namespace, Resource: "namespaces", Want: "it admitted", Saw: refusal.Message, Waited: time.Since(start)})
	return errStopEarly
}

// mayBeHeldUp is false under another tenant's fault, unless that holds calls, which may hold the only worker.
func (r *runner) mayBeHeldUp(namespace string) bool {
	holds := func(f model.FaultState) bool { return f.Active && f.Holds }
	return r.isBlind(namespace) || len(r.faultsOn(namespace)) > 0 || slices.ContainsFunc(live.Ask(r.Recorder, (*model.State).Faults), holds)
}

// depart makes a leave or a deletion. A webhook may rightly want the tenant's work withdrawn first.
func (r *runner) depart(ctx context.Context, t *tenant, patience tenancy.HoldLimit, change func() error) error {
	err := change()
	if !webhook.IsDenial(err) {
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
	return r.Namespaces.UntilAdmitted(ctx, t.namespace, patience, change)
}

// mustBeHeard ends the steps if work could not be given while the subject is down. Given later, it would show nothing.
func (r *runner) mustBeHeard(j *job) error {
	if j.Refusal() == nil {
		return nil
	}
	r.wasRefused.Store(true)
	if webhook.IsDenial(j.Refusal()) || !r.isAnyDown() {
		return nil
	}
	return j.Refusal()
}
