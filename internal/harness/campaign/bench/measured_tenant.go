package bench

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/session/probe"
	"github.com/kubechurn/kubechurn/internal/harness/session/tenancy"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// measuredTenant is the tenant that leaves and joins beside the background tenants. Between samples it is a member, and
// served.
type measuredTenant struct {
	namespace string
	// number counts the namespaces that it has had.
	number int
	// transient is the work whose results must go when the tenant leaves.
	transient []*probe.Work
}

func (r *runner) showsRelease() bool { return r.watches > 0 || len(r.measured.transient) > 0 }

func (r *runner) served(namespace string, works ...*probe.Work) goal {
	g := goal{
		namespace: namespace, within: r.Subject.Timeouts.Served, wanted: fmt.Sprintf("the %d of a served tenant", r.watches),
		watches: func(t traffic) bool { return t.established >= r.watches },
	}
	for _, w := range works {
		g.conditions = append(g.conditions, isDone(w))
	}
	return g
}

func (r *runner) released() goal {
	g := goal{
		namespace: r.measured.namespace, within: r.Subject.Timeouts.Released, wanted: "none",
		watches: func(t traffic) bool { return t.open == 0 },
	}
	for _, w := range r.measured.transient {
		g.conditions = append(g.conditions, isGone(w))
	}
	return g
}

func (r *runner) giveFirstProbe(ctx context.Context, namespace string) (*probe.Work, error) {
	return r.Prober.Give(ctx, &r.Subject.Tenant.Probes[0], namespace)
}

// learnFromFirstJoin joins the measured tenant for the first time, and learns which watches the subject opens for a
// tenant.
func (r *runner) learnFromFirstJoin(ctx context.Context) error {
	if err := r.newMeasuredNamespace(ctx); err != nil {
		return err
	}
	if err := r.join(ctx); err != nil {
		return err
	}
	work, err := r.giveFirstProbe(ctx, r.measured.namespace)
	if err != nil {
		return err
	}
	if err := r.await(ctx, r.served(r.measured.namespace, work)); err != nil {
		return err
	}
	if err := r.countWatches(ctx); err != nil {
		return err
	}
	r.watched = r.watchCounter.watchesOn(r.measured.namespace)
	return r.awaitMeasuredServed(ctx)
}

// countWatches learns how many watches a tenant has. Only the first measurement of a contender must wait for late ones.
func (r *runner) countWatches(ctx context.Context) (err error) {
	known := cmp.Or(r.knownWatches, new(atomic.Int64))
	if known.Load() > 0 {
		r.watches = int(known.Load() - 1)
		return r.await(ctx, r.served(r.measured.namespace))
	}
	r.watches, err = r.stableCount(ctx, "the number of a tenant's watches", max(r.Subject.Timeouts.Quiet, min(r.Subject.Timeouts.Released, latestWatch)), func(context.Context) (int, error) {
		return r.watchCounter.on(r.measured.namespace).established, nil
	})
	if err == nil {
		known.Store(int64(r.watches) + 1)
	}
	return err
}

// latestWatch is how long to wait for a further watch after the last one that the subject opened for a tenant.
const latestWatch = 5 * time.Second

// stableCount reads a count until two readings, that far apart, agree.
func (r *runner) stableCount(ctx context.Context, what string, apart time.Duration, read func(context.Context) (int, error)) (count int, err error) {
	count = -1
	agreed, err := poll.Until(ctx, poll.After(r.Subject.Timeouts.Served), func() (bool, error) {
		if count >= 0 {
			_ = poll.Sleep(ctx, apart)
		}
		previous := count
		count, err = read(ctx)
		return count == previous, err
	})
	if err == nil && !agreed {
		err = fmt.Errorf("%s kept changing for %s", what, r.Subject.Timeouts.Served)
	}
	return count, err
}

// newMeasuredNamespace gives the measured tenant a new, empty namespace.
func (r *runner) newMeasuredNamespace(ctx context.Context) error {
	number := r.measured.number + 1
	r.measured = measuredTenant{namespace: fmt.Sprintf("bench-measured-%d", number), number: number}
	return r.Namespaces.Create(ctx, r.measured.namespace)
}

func (r *runner) join(ctx context.Context) error { return r.Namespaces.Join(ctx, r.measured.namespace) }
func (r *runner) leave(ctx context.Context) error {
	return r.Namespaces.Leave(ctx, r.measured.namespace, tenancy.UntilDeadline)
}
func (r *runner) delete(ctx context.Context) error {
	return r.Namespaces.Delete(ctx, r.measured.namespace, 0, tenancy.UntilDeadline)
}

// awaitMeasuredServed waits until the measured tenant has all the watches and results that a removal must take away.
func (r *runner) awaitMeasuredServed(ctx context.Context) error {
	if probes := r.Subject.Tenant.Probes; r.measured.transient == nil {
		for i := range probes {
			if !probes[i].GoneAfterLeave {
				continue
			}
			work, err := r.Prober.Give(ctx, &probes[i], r.measured.namespace)
			if err != nil {
				return err
			}
			r.measured.transient = append(r.measured.transient, work)
		}
	}
	return r.await(ctx, r.served(r.measured.namespace, r.measured.transient...))
}

// leaveUntimed has the measured tenant leave, and waits until it is released. If nothing shows the release, it waits
// for the subject's quiet timeout.
func (r *runner) leaveUntimed(ctx context.Context) error {
	if err := r.leave(ctx); err != nil {
		return err
	}
	if !r.showsRelease() {
		return poll.Sleep(ctx, r.Subject.Timeouts.Quiet)
	}
	return r.await(ctx, r.released())
}

// leaveOrReplace is like leaveUntimed. If the subject does not release the namespace, it moves on to a new one, so that
// adds can still be timed.
func (r *runner) leaveOrReplace(ctx context.Context) error {
	if r.neverReleases {
		return inOrder(ctx, r.leave, r.newMeasuredNamespace)
	}
	err := r.leaveUntimed(ctx)
	if err == nil || ctx.Err() != nil {
		return err
	}
	r.neverReleases, r.notes = true, append(r.notes, "add was timed on a new namespace each time: "+err.Error())
	return r.newMeasuredNamespace(ctx)
}

// rejoin has the measured tenant join, and does not time that.
func (r *runner) rejoin(ctx context.Context) error {
	if err := r.join(ctx); err != nil {
		return err
	}
	return r.awaitMeasuredServed(ctx)
}

// timeAdd puts the first probe's input in the namespace of the measured tenant, which has left, and times from its join
// until it is served.
func (r *runner) timeAdd(ctx context.Context) (time.Duration, error) {
	if first := &r.Subject.Tenant.Probes[0]; probe.MayBeOld(first) && !first.GoneAfterLeave {
		// The result from the last join is still there, and would pass for a new one.
		if err := r.delete(ctx); err != nil {
			return 0, err
		}
		if err := r.newMeasuredNamespace(ctx); err != nil {
			return 0, err
		}
	}
	work, err := r.giveFirstProbe(ctx, r.measured.namespace)
	if err != nil {
		return 0, err
	}
	if err := r.pause(ctx, serverTick); err != nil {
		return 0, err
	}
	if err := r.checkNotServedYet(ctx, work); err != nil {
		return 0, err
	}
	took, err := r.time(ctx, r.join, r.served(work.Namespace, work))
	if err != nil {
		return 0, err
	}
	if err := work.Withdraw(ctx); err != nil {
		return 0, err
	}
	return took, r.awaitMeasuredServed(ctx)
}

// checkNotServedYet fails if the namespace is served or watched before it joins. The add would then look fast although
// nothing was added.
func (r *runner) checkNotServedYet(ctx context.Context, work *probe.Work) error {
	sight, err := work.Look(ctx)
	switch open := r.watchCounter.on(work.Namespace).open; {
	case sight.Done:
		return fmt.Errorf("probe %s is served in %s, which is no tenant", work.Probe.Name, work.Namespace)
	case open > 0:
		return fmt.Errorf("%s is no tenant, and has %d open watches", work.Namespace, open)
	}
	return err
}

// startStorm answers all requests for the measured tenant with 429, and expires its watches. It waits until the subject
// has retried as many times as it had watches. It sends no Retry-After, so the removal happens during the subject's own
// back-off.
func (r *runner) startStorm(ctx context.Context) error {
	namespace := r.measured.namespace
	enough := r.watchCounter.on(namespace).throttled + r.watches
	for _, fault := range []scenario.Fault{{Name: "storm", Status: 429}, {Name: "relist", Watch: scenario.WatchExpire}} {
		fault.Match.Namespace = namespace
		if err := r.Proxy.Arm(fault); err != nil {
			return err
		}
	}
	return r.worker.idle(0, func() error {
		return r.await(ctx, goal{
			namespace: namespace, within: r.Subject.Timeouts.Served, wanted: "each to be tried again after it expired",
			watches: func(t traffic) bool { return t.throttled >= enough },
		})
	})
}
