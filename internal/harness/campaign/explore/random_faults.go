package explore

import (
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// aim picks a random kind of request among those that fit. It finds none once the plan has maxFaults faults.
func (g *generator) aim(fits func(seenRequest) bool) (req seenRequest, found bool) {
	fitting := slices.DeleteFunc(slices.Clone(g.traffic.Requests), func(s seenRequest) bool { return !fits(s) })
	if len(fitting) == 0 || g.faultCount == maxFaults {
		return seenRequest{}, false
	}
	return pick(g.random, fitting), true
}

func (g *generator) countFault(t target) {
	g.faultCount++
	g.features = append(g.features, t.feature())
}

func (g *generator) faultRequest(namespace string) bool {
	req, found := g.aim(func(seenRequest) bool { return true })
	if !found {
		return false
	}
	req = req.at(pick(g.random, req.stages()))
	t := target{req, pick(g.random, req.requestEffects())}
	f := faultFor(req, t.effect, namespace, g.subject.Timeouts)
	if f.Status != 0 {
		f.Status = pick(g.random, []int{403, 429, 500, 503, 504})
		if !g.oneIn(4) {
			f.For /= 4
		}
	}
	if req.Stage == atWork && !t.effect.Holds && g.oneIn(2) {
		// Each round of work sends the request again, so a later one than the first can be hit.
		f.After = 1
		g.join(namespace)
		g.arm(f)
		g.work(namespace)
		g.expectServed(namespace)
		g.expect(scenario.Expect{Fired: f.Name})
	} else {
		g.addTarget(t, f, namespace)
	}
	g.countFault(t)
	return true
}

func isWatched(req seenRequest) bool { return req.Watched }

func (g *generator) faultWatch(namespace string) bool {
	req, found := g.aim(isWatched)
	if !found {
		return false
	}
	t := target{req, pick(g.random, watchEffects(g.maxUnnoticed))}
	f := faultFor(req, t.effect, namespace, g.subject.Timeouts)
	g.finish(namespace)
	g.arm(f)
	g.expect(scenario.Expect{Fired: f.Name})
	if t.effect.Unnoticed > 0 {
		// A client may take long to notice this fault, and only the timeout of `served` allows for that. Over HTTP/1.1,
		// which has no pings, it may never notice.
		g.needsHTTP2 = true
		g.expectServed(namespace)
	} else {
		g.changeUnseen(req, namespace, false)
	}
	g.countFault(t)
	return true
}

func (g *generator) openGap(namespace string) bool {
	req, found := g.aim(isWatched)
	if !found {
		return false
	}
	g.finish(namespace)
	unseen := g.nested(func() { g.changeUnseen(req, namespace, true) })
	g.add(scenario.Step{Gap: &scenario.Gap{Match: req.match(namespace), Steps: unseen}})
	g.countFault(target{req, gap()})
	return true
}

// changeUnseen makes a random change to a member, which the faulted watch may then fail to report.
func (g *generator) changeUnseen(watch seenRequest, namespace string, inGap bool) {
	changes := append(g.changesOfWork(namespace), func() { g.leave(namespace) }, func() { g.delete(namespace) })
	if watch.Scope != inTenant {
		changes = append(changes, func() { g.join(g.another(namespace)); g.work(g.another(namespace)) })
	}
	// A gap lasts until its steps end. So they must not rejoin a tenant whose removal waits for a finalizer, which the
	// subject cannot remove during the gap.
	if !inGap || g.canLeave() && len(g.subject.Tenant.Leave.Deletes()) == 0 {
		changes = append(changes, func() { g.leave(namespace); g.join(namespace) })
	}
	if !inGap || watch.Resource == "namespaces" && !g.mayFinalizeTenants() {
		changes = append(changes, func() { g.delete(namespace); g.join(namespace) })
	}
	pick(g.random, changes)()
}

// mayFinalizeTenants reports whether the subject may put finalizers on what a leave or a deletion removes.
func (g *generator) mayFinalizeTenants() bool {
	return len(g.subject.Tenant.Leave.Deletes()) > 0 || slices.ContainsFunc(g.traffic.Requests, func(s seenRequest) bool {
		return s.writes() && (s.Scope == clusterWide || slices.Contains(s.stages(), atLeave) || slices.Contains(s.stages(), atDelete))
	})
}

// breakOneTenant faults all of one tenant's requests, and expects another tenant to be served meanwhile. It is the only
// move whose fault lasts until it is healed.
func (g *generator) breakOneTenant(namespace string) bool {
	if _, found := g.aim(func(s seenRequest) bool { return s.Scope == inTenant }); !found {
		return false
	}
	f := &scenario.Fault{Match: scenario.Match{Namespace: namespace}, Status: 403}
	if _, lists := g.aim(func(s seenRequest) bool { return s.Scope == inTenant && s.Verb == "list" }); lists && g.oneIn(2) {
		f.Status, f.Hang, f.Match.Verbs = 0, true, []string{"list", "watch"}
	}
	g.release(namespace)
	g.arm(f)
	g.join(namespace)
	g.work(namespace)
	// Keep the fault on for a fixed time. Otherwise the machine's speed would decide whether the subject gets as far as
	// giving up on the tenant.
	g.expect(scenario.Expect{Fired: f.Name, For: outageLength(g.subject.Timeouts)})
	g.join(g.another(namespace))
	g.expectServed(g.another(namespace))
	g.add(scenario.Step{Heal: f.Name})
	g.faultCount++
	return true
}
