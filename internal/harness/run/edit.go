package run

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/objects"
	"github.com/kubechurn/kubechurn/internal/harness/session/probe"
	"github.com/kubechurn/kubechurn/internal/harness/session/webhook"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// WorkKey identifies a piece of work in every run of the same steps.
type WorkKey struct {
	Namespace, Probe string
	// Number counts the tenant's work of that probe, from 1.
	Number int
}

// Changed holds, for each piece of work that was edited, the changes that its input was left with.
type Changed map[WorkKey][]*subject.Change

// Change makes one of a probe's changes to the tenants' work.
func (r *runner) Change(ctx context.Context, c *scenario.Change) error {
	p := r.Installed().ProbeNamed(c.Probe)
	if p == nil || p.ChangeNamed(c.Name) == nil {
		return fmt.Errorf("the subject has no change %q of a probe %q", c.Name, c.Probe)
	}
	return r.editWork(ctx, c.Namespaces, "no work of that probe", func(j *job) (*probe.Edit, error) {
		if j.Probe.Name != p.Name {
			return nil, nil
		}
		return j.PrepareChange(p.ChangeNamed(c.Name))
	})
}

// Undo takes back the latest change to the tenants' work.
func (r *runner) Undo(ctx context.Context, namespaces []string) error {
	return r.editWork(ctx, namespaces, "no work with a change to undo", func(j *job) (*probe.Edit, error) {
		if len(j.Changes()) == 0 {
			return nil, nil
		}
		return j.PrepareUndo()
	})
}

// editWork makes the edit that prepare returns for each piece of work, if it returns one.
func (r *runner) editWork(ctx context.Context, namespaces []string, missing string, prepare func(*job) (*probe.Edit, error)) error {
	if err := r.awaitIdle(ctx, namespaces); err != nil {
		return err
	}
	return r.changeWork(ctx, namespaces, missing, func(ctx context.Context, t *tenant) (found bool, err error) {
		for i, j := range t.live {
			if j.IsObsolete() {
				continue
			}
			edit, err := prepare(j)
			if err == nil && edit != nil {
				found = true
				t.live[i], err = r.edit(ctx, j, edit)
			}
			if err != nil {
				return found, err
			}
		}
		return found, nil
	})
}

// edit returns the job that stands for the work afterwards. If the API server refuses an edit that is not promised, the
// work stays as it is, and a note says so.
func (r *runner) edit(ctx context.Context, j *job, edit *probe.Edit) (*job, error) {
	err := edit.Try(ctx)
	if edit.Promised && webhook.IsDenial(err) {
		err = untilAdmitted(ctx, r.Timeouts.Released, func() error { return edit.Try(ctx) })
	}
	_, isUndone := errors.AsType[*objects.UndoneError](err)
	isUnanswered := webhook.RefusalOf(err) != nil && !webhook.IsDenial(err)
	if !edit.Promised && (isUndone || objects.IsRefusal(err) && !isUnanswered) {
		r.wasRefused.Store(true)
		r.Recorder.Record(history.Event{Note: fmt.Sprintf("%s was not admitted: %v", edit.Describe(), err)})
		return j, nil
	}
	if err != nil {
		return j, err
	}
	r.touchAllFor(j.Shape)
	edit.Overtakes = j.IsEdited() && !j.isSettled
	givenAt := r.Recorder.Now()
	work, editErr := edit.Make(ctx)
	if work == nil {
		return j, editErr
	}
	next, err := r.jobsFor(work, givenAt)
	if err != nil {
		return j, err
	}
	next.key = j.key
	r.mu.Lock()
	defer r.mu.Unlock()
	r.changed[j.key] = work.Changes()
	return next, editErr
}

// awaitEditsSettled follows a wait for a tenant's results. The subject may have more to do for an edit than those show.
func (r *runner) awaitEditsSettled(ctx context.Context, t *tenant) error {
	unsettled := slices.DeleteFunc(slices.Clone(t.live), func(j *job) bool { return !j.IsEdited() || j.isSettled })
	if len(unsettled) == 0 {
		return nil
	}
	if err := r.awaitCaughtUp(ctx, t.namespace); err != nil {
		return err
	}
	if err := r.lookLast(ctx, t); err != nil {
		return err
	}
	for _, j := range unsettled {
		j.isSettled = true
		j.MarkSettled()
	}
	return nil
}

// Vary gives each tenant an unusual input.
func (r *runner) Vary(ctx context.Context, v *scenario.Vary) error {
	p := r.Installed().ProbeNamed(v.Probe)
	if p == nil {
		return fmt.Errorf("the subject has no probe %q", v.Probe)
	}
	return forEach(ctx, v.Namespaces, func(ctx context.Context, namespace string) error {
		r.wasVaried.Store(true)
		r.touchAllFor(r.Prober.ShapeOf(p))
		defer r.touch(namespace)
		return r.Prober.GiveVaried(ctx, p, namespace, v.Patches)
	})
}
