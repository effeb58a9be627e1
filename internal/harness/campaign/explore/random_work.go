package explore

import (
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// finish makes the namespace a member all of whose work is done, so that a change to it races with nothing.
func (g *generator) finish(namespace string) {
	if g.joinAndServe(namespace); !g.justExpected(namespace) {
		g.expectDone(namespace)
	}
}

// changesOfWork are what can happen to a member's finished work.
func (g *generator) changesOfWork(namespace string) []func() {
	changes := []func(){func() { g.work(namespace) }}
	if g.subject.CanBeUpdated() {
		changes = append(changes, func() { g.update(namespace) })
	}
	if g.subject.Restores("") {
		changes = append(changes, func() { g.damage(namespace) })
	}
	if g.subject.CanWithdraw() {
		changes = append(changes, func() { g.withdraw(namespace) })
	}
	return changes
}

func (g *generator) changeWork(namespace string) bool {
	g.finish(namespace)
	pick(g.random, g.changesOfWork(namespace))()
	g.expectDone(namespace)
	return true
}

func (g *generator) namesake(namespaces ...string) {
	g.add(scenario.Step{Namesake: namespaces})
	g.expect(scenario.Expect{Done: namespaces})
}

func (g *generator) sameName(namespace string) bool {
	if !g.traffic.KeepsApart {
		return false
	}
	other := g.another(namespace)
	g.join(namespace)
	g.join(other)
	g.namesake(namespace, other)
	pick(g.random, append(g.changesOfWork(other), func() { g.release(other) }))()
	g.expect(scenario.Expect{Kept: []string{namespace}, For: g.subject.Timeouts.Quiet})
	return true
}

func (g *generator) idle(namespace string) bool {
	g.finish(namespace)
	g.rest(namespace)
	return true
}

func (g *generator) serveBesideTerminating(namespace string) bool {
	other := g.another(namespace)
	g.join(namespace)
	g.busy(other)
	g.add(scenario.Step{Delete: &scenario.Delete{Namespaces: []string{other}, Steps: g.nested(func() { g.expectServed(namespace) })}})
	g.states[other] = absent
	return true
}

func (g *generator) downtime(namespace string) bool {
	process := pick(g.random, g.subject.UnderTest()).Name
	g.finish(namespace)
	g.add(scenario.Step{Stop: &scenario.Stop{Process: process, Graceful: g.oneIn(2)}})
	pick(g.random, append(g.changesOfWork(namespace), func() { g.leave(namespace) }, func() { g.delete(namespace) }))()
	g.add(scenario.Step{Start: process})
	if g.states[namespace] == member {
		g.expectDone(namespace)
	}
	return true
}

func (g *generator) depose(namespace string) bool {
	if len(g.traffic.Leaders) == 0 {
		return false
	}
	g.finish(namespace)
	d := &scenario.Depose{Process: pick(g.random, g.traffic.Leaders), To: scenario.Rival}
	if slices.ContainsFunc(g.subject.Processes, func(p subject.Process) bool { return p.Name == d.Process && p.Replicas > 1 }) && g.oneIn(2) {
		d.To = scenario.Replica
	}
	d.Steps = g.nested(func() {
		g.work(namespace)
		g.expect(scenario.Expect{Kept: []string{namespace}, For: pollWindow})
	})
	g.add(scenario.Step{Depose: d})
	g.expectDone(namespace)
	return true
}

// rewind picks a change after which a process is known to delete objects, makes that change and reverses it, and then
// restarts the process with an old view.
func (g *generator) rewind(namespace string) bool {
	req, found := g.aim(func(s seenRequest) bool {
		return strings.HasPrefix(s.Verb, "delete") && s.Stage != atStart &&
			slices.ContainsFunc(g.traffic.Requests, func(list seenRequest) bool { return list.Process == s.Process && list.MayBeOld })
	})
	ends := map[stage]func(){
		atLeave: func() { g.release(namespace) },
		atDelete: func() {
			g.delete(namespace)
			g.steps[len(g.steps)-1].Delete.PurgeAfter = pollWindow
			g.expectReleased(namespace)
		},
		atWithdraw: func() { g.withdraw(namespace); g.expectDone(namespace) },
	}
	causes := slices.DeleteFunc(req.stages(), func(s stage) bool { return ends[s] == nil || s == atWithdraw && !g.subject.CanWithdraw() })
	if !found || len(causes) == 0 {
		return false
	}
	g.join(namespace)
	g.namesake(namespace)
	g.add(scenario.Step{Rewind: &scenario.Rewind{Process: req.Process, Steps: g.nested(func() {
		ends[pick(g.random, causes)]()
		g.join(namespace)
		g.namesake(namespace)
	})}})
	g.countFault(target{req, oldView()})
	return true
}
