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
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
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
	// keepsInputs is set when a webhook has refused the withdrawal of its work before a leave or a deletion.
	keepsInputs bool
	// racedLeave is set when this incarnation served work that was given after it left, and then taken back.
	racedLeave bool
	// reactionTime is how long its last full round of work took once it had all been given, or 0.
	reactionTime time.Duration
	// verifiedAt is the runner's count of changes at the last full expectation, or 0.
	verifiedAt int64
	// inDoubt is set while a change of its membership is unfinished, and heldUp is one that the subject could not act on.
	inDoubt bool
	heldUp  membershipChange
	// releasedAt is when it was last seen released, and hasHadWork whether a step has given it any.
	releasedAt time.Duration
	hasHadWork bool
}

// reactionTimeOr takes the shorter of two measurements, since either may include a registration or a busy moment.
func (t *tenant) reactionTimeOr(inPreflight time.Duration) time.Duration {
	return min(cmp.Or(t.reactionTime, inPreflight), inPreflight)
}

// job is a piece of work and what is owed for it.
type job struct {
	*probe.Work
	givenAt time.Duration
	// seenDone is set once the result was there.
	seenDone bool
	// mustGo says why the result must vanish, and since is from when.
	mustGo history.Awaited
	since  time.Duration
	// saw and field are from the latest look at the result.
	saw, field string
	// goesAnyway means that the result went with its namespace, which shows nothing of the subject.
	goesAnyway bool
	// borrowed work was given for another tenant, and orphaned work for an earlier namespace of this name.
	borrowed, orphaned bool
	// finished is the result as it was seen while the tenant was a member, or nil.
	finished *finished
	// inherits means that the result of earlier work of its name was still there, and may yet be replaced.
	inherits bool
	// damages counts the times that its result was damaged.
	damages int
	// harm is the latest such damage.
	harm scenario.Harm
}

// hold takes on work that a step has given.
func (t *tenant) hold(jobs ...*job) { t.live, t.hasHadWork = append(t.live, jobs...), true }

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
		r.changeInputs()
		if err := untilAdmitted(ctx, r.Timeouts.Released, func() error { return j.Retire(ctx) }); err != nil {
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

func (r *runner) give(ctx context.Context, namespace string, probes []*subject.Probe) (jobs []*job, err error) {
	for _, p := range probes {
		j, err := r.giveAs(ctx, namespace, p, "")
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, j)
	}
	return jobs, nil
}

// giveAs takes a fresh name for "".
func (r *runner) giveAs(ctx context.Context, namespace string, p *subject.Probe, name string) (j *job, err error) {
	r.touch(namespace)
	defer r.touch(namespace)
	r.touchAllFor(r.Prober.ShapeOf(p))
	r.changeInputs()
	defer r.changeInputs()
	j = &job{givenAt: r.Recorder.Now()}
	if j.Work, err = r.Prober.GiveAs(ctx, p, namespace, name); err == nil {
		err = r.mustBeHeard(j)
	}
	if err == nil && name == "" {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.given = append(slices.DeleteFunc(r.given, (*job).HasLapsed), j)
	}
	return j, err
}

// Work is a step.
func (r *runner) Work(ctx context.Context, namespaces []string) error {
	return forEach(ctx, namespaces, func(ctx context.Context, namespace string) error {
		t := r.lockTenant(namespace)
		defer t.Unlock()
		defer r.takeTurn(r.probes(nil))()
		jobs, err := r.give(ctx, namespace, r.probes(nil))
		t.hold(jobs...)
		return err
	})
}
