package run

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/history/live"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/session/probe"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// tenant is what the runner keeps about one namespace. A step locks it, so that parallel branches take turns.
type tenant struct {
	sync.Mutex
	namespace string
	// live is the work whose inputs exist.
	live []*job
	// withdrawn is the work that a leave has withdrawn, where every namespace is a tenant. The next join gives it again.
	withdrawn []*job
	// deleted is the work that has been withdrawn in this membership, and whose inputs have not been seen gone.
	deleted []*job
	// dismissStranger is set while a stranger acts there.
	dismissStranger leaving
	// hadFailingPods is set once a step has changed how its Pods fare.
	hadFailingPods bool
	// heldBack is the live work that the final settling withdraws only after the census.
	heldBack []*job
	// keepsInputs is set when a webhook has refused the withdrawal of its work before a leave or a deletion.
	keepsInputs bool
	// endsByChance is set when timing decides what is left in the namespace: the subject did work that was offered after a
	// leave, or work whose result may stay was withdrawn before it was done. It is cleared with the namespace.
	endsByChance bool
	// reactionTime is how long its last full round of work took once it had all been given, or 0.
	reactionTime time.Duration
	// verifiedAt is the runner's count of changes at the last full expectation, or 0.
	verifiedAt int64
	// isChanging is set while a change of its membership is incomplete. unfinished is such a change that the subject could
	// not see, and that is taken up again once it can.
	isChanging bool
	unfinished membershipChange
	// hasHadWork is set once a step has given it any work.
	hasHadWork bool
}

// reactionTimeOr takes the shorter of two measurements, since either may include a registration or a busy moment.
func (t *tenant) reactionTimeOr(inPreflight time.Duration) time.Duration {
	return min(cmp.Or(t.reactionTime, inPreflight), inPreflight)
}

// job is a piece of work as one namespace would hold its result. Shared work has a job in each namespace.
type job struct {
	*probe.Work
	key     WorkKey
	givenAt time.Duration
	// isSettled means that the subject has finished with the edit that left this work.
	isSettled bool
	// seenDone is set once the result was there. lastDone is that result, until it is seen to have gone.
	seenDone bool
	lastDone *history.Object
	// doneEdition is the number of updates that the work had had when it was last seen done.
	doneEdition int64
	// inherits means that the result of earlier work of its name was still there when it was given.
	inherits bool
	// damages counts the times that its result was damaged.
	damages int
}

type jobKey struct {
	work      history.WorkID
	namespace string
}

// jobOf returns the job for work that the model names.
func (r *runner) jobOf(id history.WorkID, namespace string) (*job, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	key := jobKey{id, namespace}
	if r.jobs[key] == nil {
		work, err := r.Prober.WorkIn(namespace, id)
		if err != nil {
			return nil, err
		}
		r.jobs[key] = &job{Work: work, givenAt: r.Recorder.Now()}
	}
	return r.jobs[key], nil
}

// workFor returns the work for which a member is owed a result.
func (r *runner) workFor(namespace string) []history.WorkID {
	return live.Ask(r.Recorder, func(s *model.State) []history.WorkID { return s.Ledger.WorkFor(namespace) })
}

func idsOf(jobs []*job) (ids []history.WorkID) {
	for _, j := range jobs {
		ids = append(ids, j.IDs()...)
	}
	return ids
}

// hold adds work that a step has given to the tenant's live work.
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

// eachIdleTenant calls do for each tenant, but skips those that another branch has locked.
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
	return slices.DeleteFunc(slices.Clone(jobs), func(j *job) bool {
		return !slices.ContainsFunc(probes, func(p *subject.Probe) bool { return p.Name == j.Probe.Name })
	})
}

// withdraw takes back some of a tenant's live work.
func (r *runner) withdraw(ctx context.Context, t *tenant, jobs []*job) error {
	for _, j := range jobs {
		t.live = slices.DeleteFunc(t.live, func(other *job) bool { return other == j })
		if r.Namespaces.IsMember(t.namespace) {
			t.deleted = append(t.deleted, j)
		}
		t.endsByChance = t.endsByChance || !j.seenDone && !j.Probe.GoneAfterDelete
		if err := r.takeBack(ctx, j); err != nil {
			return err
		}
	}
	return r.withdrawOrphans(ctx)
}

// takeBack deletes the inputs of work.
func (r *runner) takeBack(ctx context.Context, jobs ...*job) error {
	for _, j := range jobs {
		r.touchAllFor(j.Shape)
		if err := untilAdmitted(ctx, r.Timeouts.Released, func() error { return j.Withdraw(ctx) }); err != nil {
			return err
		}
	}
	return nil
}

func (r *runner) probes(names []string) []*subject.Probe {
	var chosen []*subject.Probe
	all := r.Installed().Tenant.Probes
	for i := range all {
		if p := &all[i]; len(names) == 0 || slices.Contains(names, p.Name) {
			chosen = append(chosen, p)
		}
	}
	return chosen
}

func (r *runner) give(ctx context.Context, namespace string, probes []*subject.Probe) (jobs []*job, err error) {
	for _, p := range probes {
		j, err := r.giveWith(ctx, namespace, p, probe.Giving{})
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, j)
	}
	return jobs, nil
}

// giveWith gives one piece of work.
func (r *runner) giveWith(ctx context.Context, namespace string, p *subject.Probe, how probe.Giving) (j *job, err error) {
	r.touch(namespace)
	defer r.touch(namespace)
	r.touchAllFor(r.Prober.ShapeOf(p))
	givenAt, key := r.Recorder.Now(), r.nextKey(namespace, p)
	how.Changes = r.options.CreatedSo[key]
	work, err := r.Prober.GiveWith(ctx, p, namespace, how)
	if err == nil {
		j, err = r.jobsFor(work, givenAt)
	}
	if err != nil {
		return nil, err
	}
	j.key = key
	if err := r.checkDelivered(j); err != nil {
		j.MarkOverwritten()
		return nil, err
	}
	return j, nil
}

func (r *runner) nextKey(namespace string, p *subject.Probe) WorkKey {
	r.mu.Lock()
	defer r.mu.Unlock()
	key := WorkKey{Namespace: namespace, Probe: p.Name}
	r.given[key]++
	key.Number = r.given[key]
	return key
}

// jobsFor makes a job for each part of new work. It returns the first, which stands for the whole.
func (r *runner) jobsFor(work *probe.Work, givenAt time.Duration) (j *job, err error) {
	for _, id := range slices.Backward(work.IDs()) {
		if j, err = r.jobOf(id, work.Namespace); err != nil {
			return nil, err
		}
		j.givenAt = givenAt
	}
	return j, nil
}

// Work gives fresh work of every probe, and does not wait for it.
func (r *runner) Work(ctx context.Context, namespaces []string) error {
	return forEach(ctx, namespaces, func(ctx context.Context, namespace string) error {
		t := r.lockTenant(namespace)
		defer t.Unlock()
		defer r.lockContestedInputs(r.probes(nil))()
		jobs, err := r.give(ctx, namespace, r.probes(nil))
		t.hold(jobs...)
		return err
	})
}
