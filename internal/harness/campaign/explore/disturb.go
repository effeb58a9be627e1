package explore

import (
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// aim picks a kind of request among those that fit, unless the plan has had its share of disturbances.
func (m *mixer) aim(fits func(sighting) bool) (sight sighting, found bool) {
	fitting := slices.DeleteFunc(slices.Clone(m.traffic.Requests), func(s sighting) bool { return !fits(s) })
	if len(fitting) == 0 || m.disturbances == mostDisturbances {
		return sighting{}, false
	}
	return pick(m.random, fitting), true
}

func (m *mixer) disturb(t target) {
	m.disturbances++
	m.features = append(m.features, t.feature())
}

func (m *mixer) faultRequest(namespace string) bool {
	sight, found := m.aim(func(sighting) bool { return true })
	if !found {
		return false
	}
	sight = sight.at(pick(m.random, sight.stages()))
	t := target{sight, pick(m.random, sight.sweptEffects())}
	f := faultFor(sight, t.effect, namespace, m.subject.Timeouts)
	if f.Status != 0 {
		f.Status = pick(m.random, []int{403, 429, 500, 503, 504})
		if !m.oneIn(4) {
			f.For /= 4
		}
	}
	if sight.Stage == atWork && !t.effect.Holds && m.oneIn(2) {
		// Each round of work sends the request again, so a later one than the first can be hit.
		f.After = 1
		m.join(namespace)
		m.arm(f)
		m.work(namespace)
		m.expectServed(namespace)
		m.expect(scenario.Expect{Fired: f.Name})
	} else {
		m.strike(t, f, namespace)
	}
	m.disturb(t)
	return true
}

func isWatched(sight sighting) bool { return sight.Watched }

func (m *mixer) faultWatch(namespace string) bool {
	sight, found := m.aim(isWatched)
	if !found {
		return false
	}
	t := target{sight, pick(m.random, watchEffects(m.patience))}
	f := faultFor(sight, t.effect, namespace, m.subject.Timeouts)
	m.finish(namespace)
	m.arm(f)
	m.expect(scenario.Expect{Fired: f.Name})
	if t.effect.Unnoticed > 0 {
		// Only served allows for that long. Over HTTP/1.1, where there are no pings, nothing does.
		m.needsHTTP2 = true
		m.expectServed(namespace)
	} else {
		m.changeUnseen(sight, namespace, false)
	}
	m.disturb(t)
	return true
}

func (m *mixer) openGap(namespace string) bool {
	sight, found := m.aim(isWatched)
	if !found {
		return false
	}
	m.finish(namespace)
	unseen := m.nested(func() { m.changeUnseen(sight, namespace, true) })
	m.add(scenario.Step{Gap: &scenario.Gap{Match: sight.match(namespace), Steps: unseen}})
	m.disturb(target{sight, gap()})
	return true
}

// changeUnseen does something to a member that the disturbed watch may be meant to report.
func (m *mixer) changeUnseen(watch sighting, namespace string, inGap bool) {
	changes := append(m.changesOfWork(namespace), func() { m.leave(namespace) }, func() { m.delete(namespace) })
	if watch.Scope != inTenant {
		changes = append(changes, func() { m.join(m.another(namespace)); m.work(m.another(namespace)) })
	}
	// A gap lasts as long as its steps, so they must not come back to a tenant whose finalizer the subject cannot see to.
	if !inGap || m.canLeave() && len(m.subject.Tenant.Leave.Delete) == 0 {
		changes = append(changes, func() { m.leave(namespace); m.join(namespace) })
	}
	if !inGap || watch.Resource == "namespaces" && !m.mayFinalizeTenants() {
		changes = append(changes, func() { m.delete(namespace); m.join(namespace) })
	}
	pick(m.random, changes)()
}

// mayFinalizeTenants reports whether the end of a tenant may wait for the subject to learn of it.
func (m *mixer) mayFinalizeTenants() bool {
	return len(m.subject.Tenant.Leave.Delete) > 0 || slices.ContainsFunc(m.traffic.Requests, func(s sighting) bool {
		return s.writes() && (s.Scope == clusterWide || slices.Contains(s.stages(), atLeave) || slices.Contains(s.stages(), atDelete))
	})
}

// breakOneTenant is the one move whose fault lasts until it is healed: another tenant must be served meanwhile.
func (m *mixer) breakOneTenant(namespace string) bool {
	if _, found := m.aim(func(s sighting) bool { return s.Scope == inTenant }); !found {
		return false
	}
	f := &scenario.Fault{Match: scenario.Match{Namespace: namespace}, Status: 403}
	if _, lists := m.aim(func(s sighting) bool { return s.Scope == inTenant && s.Verb == "list" }); lists && m.oneIn(2) {
		f.Status, f.Hang, f.Match.Verbs = 0, true, []string{"list", "watch"}
	}
	m.release(namespace)
	m.arm(f)
	m.join(namespace)
	m.work(namespace)
	// Otherwise the machine's speed would decide whether the subject gets as far as giving up on the tenant.
	m.expect(scenario.Expect{Fired: f.Name, For: outageLength(m.subject.Timeouts)})
	m.join(m.another(namespace))
	m.expectServed(m.another(namespace))
	m.add(scenario.Step{Heal: f.Name})
	m.disturbances++
	return true
}
