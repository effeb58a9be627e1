package probe

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/objects"
	"github.com/kubechurn/kubechurn/internal/harness/session/webhook"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/spec/vars"
)

const (
	firstPokePause   = 50 * time.Millisecond
	longestPokePause = time.Second
)

// Work is one use of a probe, as one tenant sees it. A probe with several expectations has a Work for each, under an ID
// of its own, and the first stands for them all. It is not safe for concurrent use.
type Work struct {
	ID    history.WorkID
	Probe *subject.Probe
	// Part is the probe with only this Work's expectation.
	Part      *subject.Probe
	Namespace string
	*Input
	*delivery

	prober *Prober
	lookup Lookup
	target Target
	// targetValue is the $(VALUE) for which lookup and target were made.
	targetValue *string
	// original is the first value seen of the field that must change.
	original    any
	sawOriginal bool
	// lastDone is the latest sight in which the work was done.
	lastDone Sight
}

// delivery is what the Work values of one use of a probe share within a tenant.
type delivery struct {
	parts        []*Work
	pokedAt      time.Time
	pauseForPoke time.Duration
	// noMorePokes is set by an update. The subject must react to that one change, so further pokes would hide a missed
	// event.
	noMorePokes bool
	// unadmitted are the inputs that are not applied yet because a webhook refused one. refusal is the webhook's latest
	// error.
	unadmitted []scenario.Object
	refusal    error
}

// refresh rebuilds the target if the value has changed. The update may have come through another tenant's Work for the
// same Input.
func (w *Work) refresh() (err error) {
	value := w.value.Load()
	if value == w.targetValue {
		return nil
	}
	w.targetValue = value
	w.lookup = With(With(With(w.prober.Lookup, vars.Name, w.name), vars.Value, *value), vars.Namespace, w.Namespace)
	if done := w.Part.Expect.Func; done != nil {
		w.target = funcTarget{done, w.Namespace, w.name}
		return nil
	}
	w.target, err = w.prober.Target(w.Part.Expect, w.Namespace, w.lookup)
	return err
}

func (w *Work) begin(ctx context.Context) error {
	if w.order != nil {
		return w.beginInTurn(ctx)
	}
	if err := w.submit(ctx, w.Probe.Apply); err != nil {
		return err
	}
	return w.noteOriginals(ctx)
}

// noteOriginals reads afresh each field that must change.
func (w *Work) noteOriginals(ctx context.Context) error {
	for _, part := range w.parts {
		if part.sawOriginal = false; part.Part.Expect.Changed == "" {
			continue
		}
		if _, err := part.Look(ctx); err != nil {
			return err
		}
	}
	return nil
}

// submit applies the inputs in order. If a webhook refuses one, that and the rest are left for LookAndRemind.
func (w *Work) submit(ctx context.Context, inputs []scenario.Object) error {
	w.unadmitted, w.refusal = nil, nil
	for i := range inputs {
		err := w.apply(ctx, inputs[i:i+1], w.lookup, w.claimSlot)
		if webhook.RefusalOf(err) != nil {
			w.unadmitted, w.refusal = inputs[i:], err
			return nil
		}
		if err != nil {
			return err
		}
	}
	w.recordAdmitted()
	return nil
}

// Refusal returns the error with which a webhook last refused an input or a poke, or nil once it has admitted them.
func (w *Work) Refusal() error { return w.refusal }

// Want says what the finished work looks like.
func (w *Work) Want() string {
	if changed := w.Part.Expect.Changed; changed != "" {
		return fmt.Sprintf("a change of %s in %s", changed, w.target.Want())
	}
	return w.target.Want()
}

// WantGone says what it looks like when the result has vanished.
func (w *Work) WantGone() string { return w.target.WantGone() }

// Resource returns the result's resource, or "" if the result is not an object.
func (w *Work) Resource() string {
	resource, _ := w.target.Address()
	return resource
}

// IsResultOf reports whether a write of the subject's may be the one that finishes this work.
func (w *Work) IsResultOf(write *history.Request) bool {
	target, isObject := w.target.(objectTarget)
	if !isObject {
		return write.Subresource == "" && write.Resource != "events" && strings.Contains(write.Name, w.name)
	}
	wantsStatus := target.readsStatus() || strings.HasPrefix(w.Part.Expect.Changed, "status.")
	return write.GroupResource() == target.want.Resource.GroupResource().String() && write.Namespace == target.want.Namespace &&
		(target.want.Name == "" || write.Name == target.want.Name) && (write.Subresource != "status" || wantsStatus)
}

// LookAndRemind looks for the result. While that is missing, it reapplies the inputs that a webhook refused, or else the
// probe's poke, at growing intervals.
func (w *Work) LookAndRemind(ctx context.Context) (Sight, error) {
	sight, err := w.Look(ctx)
	if !sight.Done && w.refusal != nil {
		sight.Saw = webhook.RefusalOf(w.refusal).Message
	}
	isUnadmitted := len(w.unadmitted) > 0 && !w.IsWithdrawn()
	if err != nil || sight.Done || !isUnadmitted && (len(w.Probe.Poke) == 0 || w.noMorePokes) || time.Since(w.pokedAt) < w.pauseForPoke {
		return sight, err
	}
	w.pokedAt, w.pauseForPoke = time.Now(), min(max(2*w.pauseForPoke, firstPokePause), longestPokePause)
	if isUnadmitted {
		return sight, w.submit(ctx, w.unadmitted)
	}
	return sight, w.poke(ctx)
}

func (w *Work) poke(ctx context.Context) error {
	err := w.apply(ctx, w.Probe.Poke, With(w.lookup, vars.Nonce, w.prober.fresh("work")), func(objects.Placed) {})
	if w.refusal = nil; webhook.RefusalOf(err) != nil {
		w.refusal, w.noMorePokes = err, false
		return nil
	}
	return err
}
