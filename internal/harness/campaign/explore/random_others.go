package explore

import (
	"net/http"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/campaign/trial"
	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

func (g *generator) rest(namespace string) {
	g.expect(scenario.Expect{Kept: []string{namespace}, For: check.ShortestIdle})
}

// inTurn gives the inputs of a probe in one random order, and deletes them in another.
func (g *generator) inTurn(namespace string) bool {
	probes := slices.DeleteFunc(slices.Clone(g.subject.Tenant.Probes), func(p subject.Probe) bool { return len(p.OwnInputs()) == 0 })
	if len(probes) == 0 {
		return false
	}
	p := pick(g.random, probes)
	shuffled := func() *scenario.InTurn {
		order := g.random.Perm(len(p.Apply))
		for i := range order {
			order[i]++
		}
		return &scenario.InTurn{Namespaces: []string{namespace}, Probe: p.Name, Order: order}
	}
	g.join(namespace)
	g.add(scenario.Step{Assemble: shuffled()})
	if g.oneIn(3) {
		g.restartSomeProcess()
	}
	g.add(scenario.Step{Dismantle: shuffled()})
	g.served[namespace] = false
	return true
}

// stranger has another controller act on finished work, while that changes, the subject restarts, or nothing happens.
func (g *generator) stranger(namespace string) bool {
	does := pick(g.random, []scenario.StrangersAct{scenario.Imitate, scenario.Amend, scenario.Precede, scenario.Occupy})
	meanwhile := append(g.changesOfWork(namespace), func() {})
	if !does.TakesNames() {
		meanwhile = append(meanwhile, g.restartSomeProcess)
	} else if meanwhile = []func(){func() {}}; g.subject.CanWithdraw() {
		meanwhile = append(meanwhile, func() { g.withdraw(namespace) })
	}
	g.finish(namespace)
	g.add(scenario.Step{Stranger: &scenario.Stranger{Namespaces: []string{namespace}, Does: does, Steps: g.nested(func() {
		pick(g.random, meanwhile)()
		g.rest(namespace)
	})}})
	g.expectDone(namespace)
	return true
}

func (g *generator) failPods(namespace string) bool {
	if !g.traffic.HasPods {
		return false
	}
	become := func(health scenario.PodHealth) {
		g.add(scenario.Step{Pods: &scenario.Pods{Namespaces: []string{namespace}, Become: health}})
	}
	g.finish(namespace)
	become(pick(g.random, []scenario.PodHealth{scenario.Crashing, scenario.Pending, scenario.Evicted}))
	g.work(namespace)
	if g.oneIn(3) {
		g.restartSomeProcess()
	}
	g.rest(namespace)
	become(scenario.Healthy)
	g.expectDone(namespace)
	return true
}

// askStatus reads the status of fresh work while one kind of write is refused.
func (g *generator) askStatus(namespace string) bool {
	req, found := g.aim(func(s seenRequest) bool {
		return s.Scope == inTenant && s.Verb == "create" && slices.Contains(s.stages(), atWork)
	})
	if !found || !g.traffic.ReportsReadiness {
		return false
	}
	g.join(namespace)
	denied := &scenario.Fault{Match: req.match(namespace), Status: http.StatusForbidden}
	g.arm(denied)
	g.work(namespace)
	g.expect(scenario.Expect{Fired: denied.Name, For: pollWindow})
	g.expect(scenario.Expect{Truthful: []string{namespace}})
	g.add(scenario.Step{Heal: denied.Name})
	g.faultCount++
	g.expectDone(namespace)
	return true
}

// meanwhile makes the namespace a member with finished work, and returns steps that change that work.
func (g *generator) meanwhile(namespace string) []scenario.Step {
	g.finish(namespace)
	return g.nested(func() {
		pick(g.random, g.changesOfWork(namespace))()
		g.rest(namespace)
	})
}

func (g *generator) rollOut(namespace string) bool {
	process := pick(g.random, g.subject.UnderTest()).Name
	if !trial.CanRollOut(g.subject, process) {
		return false
	}
	g.add(scenario.Step{Rollout: &scenario.Rollout{Process: process, Steps: g.meanwhile(namespace)}})
	g.expectDone(namespace)
	return true
}

// upgrade and installCRDs are first moves, so that the others test the subject as its file describes it.
func (g *generator) upgrade(namespace string) bool {
	if len(g.steps) > 0 || !g.subject.HasPrevious() {
		return false
	}
	g.add(scenario.Step{Upgrade: &scenario.Upgrade{Steps: g.meanwhile(namespace)}})
	g.expectDone(namespace)
	return true
}

func (g *generator) installCRDs(namespace string) bool {
	if len(g.steps) > 0 || len(g.subject.OptionalCRDs) == 0 {
		return false
	}
	g.busy(namespace)
	g.add(scenario.Step{InstallCRDs: "optional"})
	g.expectServed(namespace)
	return true
}
