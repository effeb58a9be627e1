package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubechurn/kubechurn/internal/harness/gather"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/history/live"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/session/objects"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/session/probe"
	"github.com/kubechurn/kubechurn/internal/harness/session/webhook"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// A rest begins at a restart, a relist or a touch, if all work is finished and a kept step with a `for` comes before any
// input changes. One at an upgrade needs no such step. During it, the history records what each write does to a finished result.

type rest struct {
	// mu is held during a touch, since the subject may react to one before it has returned its version.
	mu              sync.Mutex
	touchedVersions []string
	stopObserving   func()
}

func (r *rest) isTouchedVersion(version string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Contains(r.touchedVersions, version)
}

func (r *rest) touch(ctx context.Context, client *objects.Client, ref objects.Ref) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	version, err := client.BumpVersion(ctx, ref)
	r.touchedVersions = append(r.touchedVersions, version)
	return err
}

// errRested ends a run with Options.RestAt, which needs no settling.
var errRested = fmt.Errorf("the subject was left alone: %w", errStopEarly)

func disturbanceOf(step scenario.Step) history.Disturbance {
	switch {
	case step.Restart != "", step.Stop != nil:
		return history.Restart
	case step.Fault != nil && step.Fault.Effect().Cuts:
		return history.Relist
	case step.Upgrade != nil:
		return history.Upgrade
	case step.Touch != nil:
		return history.Touch
	}
	return ""
}

func changesNoInput(step scenario.Step) bool {
	e := step.Expect
	return disturbanceOf(step) != "" || step.Start != "" || step.Fault != nil || step.Heal != "" || e != nil && e.Served == nil && e.Released == nil
}

func leadsToKept(steps []scenario.Step) bool {
	for _, step := range steps {
		if !changesNoInput(step) || step.Expect != nil && step.Expect.Kept != nil && step.Expect.For > 0 {
			return changesNoInput(step)
		}
	}
	return false
}

// beginOrEndRest is called before each step.
func (r *runner) beginOrEndRest(ctx context.Context, step scenario.Step, later []scenario.Step) error {
	despite := disturbanceOf(step)
	if despite != "" || !changesNoInput(step) {
		r.endRest()
	}
	if despite == "" || despite != history.Upgrade && !leadsToKept(later) || r.branches.Load()+r.repeats.Load() > 0 || r.cannotSee("") || live.Ask(r.Recorder, (*model.State).Terminating) != "" {
		return nil
	}
	members, _ := r.partition()
	if slices.ContainsFunc(members, r.hasUnfinishedWork) {
		return nil
	}
	if err := r.awaitIdle(ctx, members); err != nil {
		return err
	}
	current := &rest{}
	r.Recorder.Record(history.Event{Rest: &history.Rest{Despite: despite}})
	current.stopObserving = r.ObserveWrites(gather.Rewrites(r.Session, r.finishedResults(members), current.isTouchedVersion))
	r.rest.Store(current)
	if int(r.steps.Load()) != r.options.RestAt {
		return nil
	}
	return cmp.Or(poll.Sleep(ctx, r.options.RestFor), errRested)
}

func (r *runner) endRest() {
	if ended := r.rest.Swap(nil); ended != nil {
		ended.stopObserving()
		r.Recorder.Record(history.Event{Rest: &history.Rest{}})
	}
}

// finishedResults returns a test for the objects that a probe has found, and for the others that are in a member's namespace
// or named for it or its work. It leaves out the harness's own objects, and those of work that has been withdrawn.
func (r *runner) finishedResults(members []string) func(objects.Ref, *unstructured.Unstructured) bool {
	var liveNames, found []string
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, j := range r.jobs {
		if !j.IsWithdrawn() && slices.Contains(members, j.Namespace) {
			if liveNames = append(liveNames, j.Name()); j.lastDone != nil {
				found = append(found, j.lastDone.UID)
			}
		}
	}
	written := r.Prober.Objects.Written()
	return func(ref objects.Ref, object *unstructured.Unstructured) bool {
		names := probe.NamesIn(ref.Name)
		switch {
		case slices.Contains(found, string(object.GetUID())):
			return true
		case slices.ContainsFunc(written, ref.IsSameObject), slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(liveNames, name) }):
			return false
		case r.Namespaces.WasMade(ref.Namespace):
			return slices.Contains(members, ref.Namespace)
		}
		return len(names) > 0 || slices.ContainsFunc(members, func(member string) bool { return strings.Contains(ref.Name, member) })
	}
}

// awaitCaughtUp waits until the subject leads, gets the namespace's events and has gone idle.
func (r *runner) awaitCaughtUp(ctx context.Context, namespace string) error {
	if err := r.awaitTurn(ctx); err != nil {
		return err
	}
	// A watch that is not back by then is for other checks to miss.
	if _, err := poll.Until(ctx, poll.After(r.Timeouts.Released), func() (bool, error) { return r.isSilenceMeaningful(namespace), nil }); err != nil {
		return err
	}
	return r.awaitIdle(ctx, nil)
}

// Touch gives the inputs of the tenants' work a new resourceVersion.
func (r *runner) Touch(ctx context.Context, namespaces []string) error {
	return r.changeWork(ctx, namespaces, "no input of its own to touch", func(ctx context.Context, t *tenant) (touched bool, err error) {
		for _, j := range t.live {
			r.touchAllFor(j.Shape)
			for _, ref := range j.Own() {
				if err := cmp.Or(r.rest.Load(), &rest{}).touch(ctx, r.Prober.Objects, ref); webhook.IsDenial(err) {
					return false, notApplicable("a " + webhook.RefusalOf(err).Kind + " allows no update of the input")
				} else if err != nil {
					return false, err
				}
				touched = true
			}
		}
		return touched, nil
	})
}
