package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/probe"
	"github.com/kubechurn/kubechurn/internal/harness/session/tenancy"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// tenant is the work that one namespace has been given. Parallel branches take turns at it.
type tenant struct {
	sync.Mutex
	namespace string
	// live is the work whose inputs exist.
	live []*job
	// vanishing is work whose inputs are gone and whose results must follow.
	vanishing []*job
	// racedLeave is set when this incarnation served work that was given after it left, and then taken back.
	racedLeave bool
	// reactionTime is how long its last full round of work took once it had all been given, or 0.
	reactionTime time.Duration
	// verifiedAt is the runner's count of changes at the last full expectation, or 0.
	verifiedAt int64
}

// reactionTimeOr takes the shorter of two measurements, since either may include a registration or a busy moment.
func (t *tenant) reactionTimeOr(inPreflight time.Duration) time.Duration {
	return min(cmp.Or(t.reactionTime, inPreflight), inPreflight)
}

// job is a piece of work and what is owed for it.
type job struct {
	*probe.Work
	// seenDone is set once the result was there. Work that only raced a leave owes nothing.
	seenDone bool
	// mustGo says why the result must vanish, and since is from when.
	mustGo history.Awaited
	since  time.Duration
	saw    string
}

// lockTenant returns the tenant, locked.
func (r *runner) lockTenant(namespace string) *tenant {
	r.mu.Lock()
	t := r.tenants[namespace]
	if t == nil {
		t = &tenant{namespace: namespace}
		r.tenants[namespace] = t
	}
	r.mu.Unlock()
	t.Lock()
	return t
}

func (r *runner) probes(names []string) []*subject.Probe {
	var chosen []*subject.Probe
	for i := range r.subject.Tenant.Probes {
		if p := &r.subject.Tenant.Probes[i]; len(names) == 0 || slices.Contains(names, p.Name) {
			chosen = append(chosen, p)
		}
	}
	return chosen
}

func (r *runner) give(ctx context.Context, namespace string, probes []*subject.Probe) ([]*job, error) {
	r.touch(namespace)
	defer r.touch(namespace)
	var jobs []*job
	for _, p := range probes {
		work, err := r.Prober.Give(ctx, p, namespace)
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, &job{Work: work})
	}
	return jobs, nil
}

func (r *runner) work(ctx context.Context, namespace string) error {
	t := r.lockTenant(namespace)
	defer t.Unlock()
	jobs, err := r.give(ctx, namespace, r.probes(nil))
	t.live = append(t.live, jobs...)
	return err
}

func (r *runner) create(ctx context.Context, namespace string) error {
	if r.subject.Tenant.Join.Everyone() {
		return r.join(ctx, namespace)
	}
	return r.Namespaces.Create(ctx, namespace)
}

// join forgets results that must vanish but that the new membership rightly brings back under the same name.
func (r *runner) join(ctx context.Context, namespace string) error {
	t := r.lockTenant(namespace)
	defer t.Unlock()
	t.vanishing = slices.DeleteFunc(t.vanishing, func(j *job) bool { return !probe.IsFresh(j.Probe) })
	return r.Namespaces.Join(ctx, namespace)
}

// leave forgives deletions that the subject has not handled yet: it owes a former tenant no more work.
func (r *runner) leave(ctx context.Context, namespace string) error {
	t := r.lockTenant(namespace)
	defer t.Unlock()
	if err := r.Namespaces.Leave(ctx, namespace); err != nil {
		return r.judgeDeletion(err)
	}
	t.vanishing = slices.DeleteFunc(t.vanishing, func(j *job) bool { return !j.Probe.GoneAfterLeave })
	for _, j := range t.vanishing {
		j.mustGo, j.since = history.GoneAfterLeave, r.Recorder.Now()
	}
	return nil
}

func (r *runner) delete(ctx context.Context, namespace string, hold time.Duration) error {
	t := r.lockTenant(namespace)
	defer t.Unlock()
	wasMember := r.Namespaces.IsMember(namespace)
	if err := r.Namespaces.Delete(ctx, namespace, hold); err != nil {
		return r.judgeDeletion(err)
	}
	for _, j := range t.live {
		switch {
		case !j.seenDone:
			continue
		case j.Probe.GoneAfterLeave:
			j.mustGo = history.GoneAfterLeave
		case j.Probe.GoneAfterDelete && wasMember && j.InputsEndWithNamespace():
			j.mustGo = history.GoneAfterDelete
		default:
			continue
		}
		j.since = r.Recorder.Now()
		t.vanishing = append(t.vanishing, j)
	}
	t.live, t.racedLeave = nil, false
	return nil
}

// judgeDeletion holds a stuck deletion against the subject only if no fault kept it from removing its finalizer.
func (r *runner) judgeDeletion(err error) error {
	stuck, isStuck := errors.AsType[*tenancy.StuckError](err)
	if !isStuck {
		return err
	}
	if faults := r.faultsOn(stuck.Namespace); len(faults) > 0 {
		return &noEvidence{
			unfit:  r.options.Generic,
			reason: fmt.Sprintf("%s cannot go while %s keeps the subject from acting: it is %s", stuck.Namespace, faults[0].Name, stuck.Holder),
		}
	}
	r.record(history.Outcome{Of: history.Deletion, Namespace: stuck.Namespace, Want: "it gone", Saw: stuck.Holder, Waited: stuck.Waited})
	return errStopEarly
}
