package run

import (
	"context"
	"errors"

	"github.com/kubechurn/kubechurn/internal/harness/gather"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/session"
	"github.com/kubechurn/kubechurn/internal/harness/session/probe"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// Driver offers the runner's basic actions outside any scenario, as the preflight needs them.
type Driver struct {
	*session.Session
	runner *runner
}

// NewDriver drives a session that has just been opened.
func NewDriver(s *session.Session) Driver { return Driver{s, newRunner(s, &Profile{})} }

// Probes returns all of the subject's.
func (d Driver) Probes() []*subject.Probe { return d.runner.probes(nil) }

// Join makes a namespace a tenant. It asks again while a webhook that is still starting refuses.
func (d Driver) Join(ctx context.Context, namespace string) error {
	return untilAdmitted(ctx, d.Timeouts.Ready, func() error { return d.Namespaces.Join(ctx, namespace) })
}

// Give gives fresh work of each probe.
func (d Driver) Give(ctx context.Context, namespace string, probes ...*subject.Probe) (work []*probe.Work, err error) {
	jobs, err := d.runner.give(ctx, namespace, probes)
	for _, j := range jobs {
		work = append(work, j.Work)
	}
	return work, err
}

// AwaitDone waits for the results of that work, and returns the obligations that were breached.
func (d Driver) AwaitDone(ctx context.Context, namespace string, work []*probe.Work) (breached []model.Obligation, err error) {
	err = d.runner.awaitDone(ctx, d.runner.freshDone(namespace, d.runner.jobsOf(work)))
	if unserved, isUnserved := errors.AsType[*unservedError](err); isUnserved {
		return unserved.breached, nil
	}
	return nil, err
}

// WatchIgnored watches work that should stay undone for the quiet time, and takes it back. It returns the obligations
// that were breached.
func (d Driver) WatchIgnored(ctx context.Context, namespace string, work []*probe.Work) (breached []model.Obligation, err error) {
	decided, err := d.runner.watchIgnored(ctx, namespace, d.runner.jobsOf(work), d.Timeouts.Quiet)
	return withStatus(decided, model.Breached), err
}

// Collect takes the readings with which a scenario starts.
func (d Driver) Collect(ctx context.Context) error { return d.runner.collect(ctx, gather.AtStart) }

// Inputs returns the resources by which the harness has given work and changed memberships.
func (d Driver) Inputs() []string { return d.runner.inputResources() }

// TakeCensus reads what the tenant, and the cluster outside it, hold once that has stopped changing.
func (d Driver) TakeCensus(ctx context.Context, namespace string) (map[string]*history.Census, error) {
	return gather.TakeCensus(ctx, d.Session, namespace, "")
}

// CollectLast takes the readings that end a process, as a baseline for later runs.
func (d Driver) CollectLast(ctx context.Context) error { return d.runner.collectLast(ctx, true) }

// Recording returns the history and the logs so far.
func (d Driver) Recording() Recording { return d.runner.recording() }

func (r *runner) jobsOf(work []*probe.Work) (jobs []*job) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, w := range work {
		jobs = append(jobs, r.jobs[jobKey{w.ID, w.Namespace}])
	}
	return jobs
}
