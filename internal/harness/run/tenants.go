package run

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/probe"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// tenant is the work that one namespace has been given. Parallel branches take turns at it.
type tenant struct {
	sync.Mutex
	namespace string
	// live is the work whose inputs exist.
	live []*job
	// borrowed is its view of the shared work that was given for others.
	borrowed []*job
	// vanishing is work whose inputs are gone and whose results must follow.
	vanishing []*job
	// racedLeave is set when this incarnation served work that was given after it left, and then taken back.
	racedLeave bool
	// reactionTime is how long its last full round of work took once it had all been given, or 0.
	reactionTime time.Duration
	// verifiedAt is the runner's count of changes at the last full expectation, or 0.
	verifiedAt int64
	// inDoubt is set while a change of its membership is unfinished, and obstructed finishes one that a fault held up.
	inDoubt    bool
	obstructed func(context.Context) error
}

// reactionTimeOr takes the shorter of two measurements, since either may include a registration or a busy moment.
func (t *tenant) reactionTimeOr(inPreflight time.Duration) time.Duration {
	return min(cmp.Or(t.reactionTime, inPreflight), inPreflight)
}

// job is a piece of work and what is owed for it.
type job struct {
	*probe.Work
	givenAt time.Duration
	// seenDone is set once the result was there. Work that only raced a leave owes nothing.
	seenDone bool
	// mustGo says why the result must vanish, and since is from when.
	mustGo history.Awaited
	since  time.Duration
	saw    string
	// goesAnyway means that the result went with its namespace, which shows nothing of the subject.
	goesAnyway bool
	// borrowed work was given for another tenant, and orphaned work for an earlier namespace of this name.
	borrowed, orphaned bool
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

// eachIdleTenant passes over those that are locked, which another branch is seeing to.
func (r *runner) eachIdleTenant(do func(*tenant) error) error {
	r.mu.Lock()
	tenants := slices.Collect(maps.Values(r.tenants))
	r.mu.Unlock()
	for _, t := range tenants {
		if !t.TryLock() {
			continue
		}
		err := do(t)
		if t.Unlock(); err != nil {
			return err
		}
	}
	return nil
}

func ofProbes(jobs []*job, probes []*subject.Probe) []*job {
	return slices.DeleteFunc(slices.Clone(jobs), func(j *job) bool { return !slices.Contains(probes, j.Probe) })
}

func (r *runner) takeBack(ctx context.Context, jobs ...*job) error {
	for _, j := range jobs {
		r.touchAllFor(j.Shape)
		if err := j.Retire(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (r *runner) probes(names []string) []*subject.Probe {
	var chosen []*subject.Probe
	for i := range r.Subject.Tenant.Probes {
		if p := &r.Subject.Tenant.Probes[i]; len(names) == 0 || slices.Contains(names, p.Name) {
			chosen = append(chosen, p)
		}
	}
	return chosen
}

func (r *runner) give(ctx context.Context, namespace string, probes []*subject.Probe) ([]*job, error) {
	r.touch(namespace)
	defer r.touch(namespace)
	givenAt := r.Recorder.Now()
	var jobs []*job
	for _, p := range probes {
		r.touchAllFor(r.Prober.ShapeOf(p))
		work, err := r.Prober.Give(ctx, p, namespace)
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, &job{Work: work, givenAt: givenAt})
	}
	return jobs, nil
}

// Work is a step.
func (r *runner) Work(ctx context.Context, namespaces []string) error {
	return forEach(ctx, namespaces, func(ctx context.Context, namespace string) error {
		t := r.lockTenant(namespace)
		defer t.Unlock()
		defer r.takeTurn(r.probes(nil))()
		jobs, err := r.give(ctx, namespace, r.probes(nil))
		t.live = append(t.live, jobs...)
		return err
	})
}
