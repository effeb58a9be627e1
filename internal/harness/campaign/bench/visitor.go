package bench

import (
	"context"
	"fmt"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/session/probe"
	"github.com/kubechurn/kubechurn/internal/harness/session/tenancy"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// visitor is the tenant that comes and goes beside the residents. Between samples it is a member, and served.
type visitor struct {
	namespace string
	// number counts the namespaces that it has had.
	number int
	// transient is work whose results go when it leaves.
	transient []*probe.Work
}

func (r *rig) showsRelease() bool { return r.watches > 0 || len(r.visitor.transient) > 0 }

func (r *rig) served(namespace string, works ...*probe.Work) goal {
	g := goal{
		namespace: namespace, within: r.Subject.Timeouts.Served, wanted: fmt.Sprintf("the %d of a served tenant", r.watches),
		watches: func(t traffic) bool { return t.established >= r.watches },
	}
	for _, w := range works {
		g.signs = append(g.signs, isDone(w))
	}
	return g
}

func (r *rig) released() goal {
	g := goal{
		namespace: r.visitor.namespace, within: r.Subject.Timeouts.Released, wanted: "none",
		watches: func(t traffic) bool { return t.open == 0 },
	}
	for _, w := range r.visitor.transient {
		g.signs = append(g.signs, isGone(w))
	}
	return g
}

func (r *rig) giveFirstProbe(ctx context.Context, namespace string) (*probe.Work, error) {
	return r.Prober.Give(ctx, &r.Subject.Tenant.Probes[0], namespace)
}

// meetVisitor serves the first tenant, and learns from it how many watches "every watch" is.
func (r *rig) meetVisitor(ctx context.Context) error {
	if err := r.moveVisitor(ctx); err != nil {
		return err
	}
	if err := r.join(ctx); err != nil {
		return err
	}
	work, err := r.giveFirstProbe(ctx, r.visitor.namespace)
	if err != nil {
		return err
	}
	if err := r.await(ctx, r.served(r.visitor.namespace, work)); err != nil {
		return err
	}
	r.watches, err = r.steady(ctx, "the number of a tenant's watches", max(r.Subject.Timeouts.Quiet, min(r.Subject.Timeouts.Released, latestWatch)), func(context.Context) (int, error) {
		return r.ledger.on(r.visitor.namespace).established, nil
	})
	if err != nil {
		return err
	}
	r.watched = r.ledger.watchesOn(r.visitor.namespace)
	return r.serveVisitor(ctx)
}

// latestWatch is how long after the last of a tenant's watches another is waited for.
const latestWatch = 5 * time.Second

// steady returns a count once two readings agree that are that far apart.
func (r *rig) steady(ctx context.Context, what string, apart time.Duration, read func(context.Context) (int, error)) (count int, err error) {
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

// moveVisitor gives the visitor a new, empty namespace.
func (r *rig) moveVisitor(ctx context.Context) error {
	number := r.visitor.number + 1
	r.visitor = visitor{namespace: fmt.Sprintf("bench-visitor-%d", number), number: number}
	return r.Namespaces.Create(ctx, r.visitor.namespace)
}

func (r *rig) join(ctx context.Context) error { return r.Namespaces.Join(ctx, r.visitor.namespace) }
func (r *rig) leave(ctx context.Context) error {
	return r.Namespaces.Leave(ctx, r.visitor.namespace, tenancy.UntilDeadline)
}
func (r *rig) delete(ctx context.Context) error {
	return r.Namespaces.Delete(ctx, r.visitor.namespace, 0, tenancy.UntilDeadline)
}

// serveVisitor waits until the visitor has all that a removal must take away.
func (r *rig) serveVisitor(ctx context.Context) error {
	if probes := r.Subject.Tenant.Probes; r.visitor.transient == nil {
		for i := range probes {
			if !probes[i].GoneAfterLeave {
				continue
			}
			work, err := r.Prober.Give(ctx, &probes[i], r.visitor.namespace)
			if err != nil {
				return err
			}
			r.visitor.transient = append(r.visitor.transient, work)
		}
	}
	return r.await(ctx, r.served(r.visitor.namespace, r.visitor.transient...))
}

// dismiss has the visitor leave, untimed. Where nothing shows the release, it allows the subject's quiet time.
func (r *rig) dismiss(ctx context.Context) error {
	if err := r.leave(ctx); err != nil {
		return err
	}
	if !r.showsRelease() {
		return poll.Sleep(ctx, r.Subject.Timeouts.Quiet)
	}
	return r.await(ctx, r.released())
}

// dismissOrMove leaves a namespace that is not released to itself, so that adds can still be timed.
func (r *rig) dismissOrMove(ctx context.Context) error {
	if r.holdsOn {
		return inTurn(ctx, r.leave, r.moveVisitor)
	}
	err := r.dismiss(ctx)
	if err == nil || ctx.Err() != nil {
		return err
	}
	r.holdsOn, r.notes = true, append(r.notes, "add was timed on a new namespace each time: "+err.Error())
	return r.moveVisitor(ctx)
}

// readmit has the visitor join, untimed.
func (r *rig) readmit(ctx context.Context) error {
	if err := r.join(ctx); err != nil {
		return err
	}
	return r.serveVisitor(ctx)
}

// timeAdd places the first probe in the namespace of a visitor that has left, and times its return.
func (r *rig) timeAdd(ctx context.Context) (time.Duration, error) {
	if first := &r.Subject.Tenant.Probes[0]; probe.MayBeOld(first) && !first.GoneAfterLeave {
		// The last visit's result is still there, and would pass for this one's.
		if err := r.delete(ctx); err != nil {
			return 0, err
		}
		if err := r.moveVisitor(ctx); err != nil {
			return 0, err
		}
	}
	work, err := r.giveFirstProbe(ctx, r.visitor.namespace)
	if err != nil {
		return 0, err
	}
	if err := r.pause(ctx, serverTick); err != nil {
		return 0, err
	}
	if err := r.refuseHeadStart(ctx, work); err != nil {
		return 0, err
	}
	took, err := r.time(ctx, r.join, r.served(work.Namespace, work))
	if err != nil {
		return 0, err
	}
	if err := work.Withdraw(ctx); err != nil {
		return 0, err
	}
	return took, r.serveVisitor(ctx)
}

// refuseHeadStart fails if a namespace is served before it joins, which would make a fast add of no add at all.
func (r *rig) refuseHeadStart(ctx context.Context, work *probe.Work) error {
	sight, err := work.Look(ctx)
	switch open := r.ledger.on(work.Namespace).open; {
	case sight.Done:
		return fmt.Errorf("probe %s is served in %s, which is no tenant", work.Probe.Name, work.Namespace)
	case open > 0:
		return fmt.Errorf("%s is no tenant, and has %d open watches", work.Namespace, open)
	}
	return err
}

// startStorm answers all of the visitor's requests with 429, expires its watches, and waits until the subject has tried
// as many times as it had watches. It sends no Retry-After, so the subject's own back-off is what removal meets.
func (r *rig) startStorm(ctx context.Context) error {
	namespace := r.visitor.namespace
	enough := r.ledger.on(namespace).throttled + r.watches
	for _, fault := range []scenario.Fault{{Name: "storm", Status: 429}, {Name: "relist", Watch: scenario.WatchExpire}} {
		fault.Match.Namespace = namespace
		if err := r.Proxy.Arm(fault); err != nil {
			return err
		}
	}
	return r.member.idle(0, func() error {
		return r.await(ctx, goal{
			namespace: namespace, within: r.Subject.Timeouts.Served, wanted: "each to be tried again after it expired",
			watches: func(t traffic) bool { return t.throttled >= enough },
		})
	})
}
