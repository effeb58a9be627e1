package explore

import (
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// finish makes the namespace a member all of whose work is done, so that a change to it races with nothing.
func (m *mixer) finish(namespace string) {
	if m.establish(namespace); !m.justExpected(namespace) {
		m.expectDone(namespace)
	}
}

// changesOfWork are what can happen to a member's finished work.
func (m *mixer) changesOfWork(namespace string) []func() {
	changes := []func(){func() { m.work(namespace) }}
	if m.subject.CanBeUpdated() {
		changes = append(changes, func() { m.update(namespace) })
	}
	if m.subject.Restores("") {
		changes = append(changes, func() { m.damage(namespace) })
	}
	if m.subject.CanWithdraw() {
		changes = append(changes, func() { m.withdraw(namespace) })
	}
	return changes
}

func (m *mixer) changeWork(namespace string) bool {
	m.finish(namespace)
	pick(m.random, m.changesOfWork(namespace))()
	m.expectDone(namespace)
	return true
}

func (m *mixer) namesake(namespaces ...string) {
	m.add(scenario.Step{Namesake: namespaces})
	m.expect(scenario.Expect{Done: namespaces})
}

func (m *mixer) sameName(namespace string) bool {
	if !m.traffic.KeepsApart {
		return false
	}
	other := m.another(namespace)
	m.join(namespace)
	m.join(other)
	m.namesake(namespace, other)
	pick(m.random, append(m.changesOfWork(other), func() { m.release(other) }))()
	m.expect(scenario.Expect{Kept: []string{namespace}, For: m.subject.Timeouts.Quiet})
	return true
}

func (m *mixer) idle(namespace string) bool {
	m.finish(namespace)
	m.expect(scenario.Expect{Kept: []string{namespace}, For: check.ShortestIdle})
	return true
}

func (m *mixer) serveBesideTerminating(namespace string) bool {
	other := m.another(namespace)
	m.join(namespace)
	m.busy(other)
	m.add(scenario.Step{Delete: &scenario.Delete{Namespaces: []string{other}, Steps: m.nested(func() { m.expectServed(namespace) })}})
	m.standings[other] = absent
	return true
}

func (m *mixer) downtime(namespace string) bool {
	process := pick(m.random, m.subject.UnderTest()).Name
	m.finish(namespace)
	m.add(scenario.Step{Stop: &scenario.Stop{Process: process, Graceful: m.oneIn(2)}})
	pick(m.random, append(m.changesOfWork(namespace), func() { m.leave(namespace) }, func() { m.delete(namespace) }))()
	m.add(scenario.Step{Start: process})
	if m.standings[namespace] == member {
		m.expectDone(namespace)
	}
	return true
}

func (m *mixer) depose(namespace string) bool {
	if len(m.traffic.Leaders) == 0 {
		return false
	}
	m.finish(namespace)
	d := &scenario.Depose{Process: pick(m.random, m.traffic.Leaders), To: scenario.Rival}
	if slices.ContainsFunc(m.subject.Processes, func(p subject.Process) bool { return p.Name == d.Process && p.Replicas > 1 }) && m.oneIn(2) {
		d.To = scenario.Replica
	}
	d.Steps = m.nested(func() {
		m.work(namespace)
		m.expect(scenario.Expect{Kept: []string{namespace}, For: lingering})
	})
	m.add(scenario.Step{Depose: d})
	m.expectDone(namespace)
	return true
}

// rewind takes back what a process is known to delete for, and has it come again.
func (m *mixer) rewind(namespace string) bool {
	sight, found := m.aim(func(s sighting) bool {
		return strings.HasPrefix(s.Verb, "delete") && s.Stage != atStart &&
			slices.ContainsFunc(m.traffic.Requests, func(list sighting) bool { return list.Process == s.Process && list.MayBeOld })
	})
	ends := map[stage]func(){
		atLeave: func() { m.release(namespace) },
		atDelete: func() {
			m.delete(namespace)
			m.steps[len(m.steps)-1].Delete.PurgeAfter = lingering
			m.expectReleased(namespace)
		},
		atRetire: func() { m.withdraw(namespace); m.expectDone(namespace) },
	}
	causes := slices.DeleteFunc(sight.stages(), func(s stage) bool { return ends[s] == nil || s == atRetire && !m.subject.CanWithdraw() })
	if !found || len(causes) == 0 {
		return false
	}
	m.join(namespace)
	m.namesake(namespace)
	m.add(scenario.Step{Rewind: &scenario.Rewind{Process: sight.Process, Steps: m.nested(func() {
		ends[pick(m.random, causes)]()
		m.join(namespace)
		m.namesake(namespace)
	})}})
	m.disturb(target{sight, oldView()})
	return true
}
