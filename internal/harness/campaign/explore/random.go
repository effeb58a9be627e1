package explore

import (
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/vary"
)

const (
	// candidatesPerPlan is how many random plans are drawn for each one that is run.
	candidatesPerPlan = 4
	// maxFaults bounds the faults and gaps of a plan, since each one raises a correct client's back-off.
	maxFaults = 2
)

// mostNovel draws a few plans and keeps the one whose features have been tried least.
func (p *planner) mostNovel() *scenario.Scenario {
	var best *generator
	bestNovelty := -1.0
	for range candidatesPerPlan {
		g := &generator{draft: newDraft(p.subject), traffic: p.traffic, random: p.random, maxUnnoticed: p.maxUnnoticed, unusual: p.unusual}
		g.generate()
		novelty := 0.0
		for _, feature := range g.features {
			novelty += 1 / float64(1+p.tried[feature])
		}
		if novelty /= float64(len(g.features)); novelty > bestNovelty {
			best, bestNovelty = g, novelty
		}
	}
	for _, feature := range best.features {
		p.tried[feature]++
	}
	return &scenario.Scenario{
		Name: "random", Description: "Random: " + strings.Join(best.moveNames, ", ") + ".",
		HTTP1: p.random.IntN(8) == 0 && !best.needsHTTP2, Steps: best.steps,
	}
}

// generator builds one random plan.
type generator struct {
	*draft
	traffic      Traffic
	random       *rand.Rand
	moveNames    []string
	faultCount   int
	maxUnnoticed time.Duration
	needsHTTP2   bool
	// unusual are the inputs that the CRDs' schemas suggest.
	unusual []vary.Input
}

// move is a few steps for one namespace. play adds them to the plan, or returns false and adds nothing if the move does
// not fit.
type move struct {
	name   string
	weight int
	play   func(namespace string) bool
}

// moves lists all moves. Those that take longer to run have a lower weight.
func (g *generator) moves() []move {
	return []move{
		{"join", 8, g.joinWithWork},
		{"leave", 8, g.leaveWithWork},
		{"delete", 5, g.deleteWithWork},
		{"re-add", 6, g.readd},
		{"re-create", 4, g.recreate},
		{"outsider", 3, g.workAsOutsider},
		{"change work", 7, g.changeWork},
		{"edit", 6, g.edit},
		{"touch", 1, g.touch},
		{"unusual input", 3, g.unusualInput},
		{"inputs in turn", 3, g.inTurn},
		{"stranger", 3, g.stranger},
		{"failing Pods", 3, g.failPods},
		{"status", 2, g.askStatus},
		{"rollout", 2, g.rollOut},
		{"upgrade", 6, g.upgrade},
		{"optional CRDs", 3, g.installCRDs},
		{"same name", 2, g.sameName},
		{"idle", 1, g.idle},
		{"terminating bystander", 2, g.serveBesideTerminating},
		{"restart", 4, g.restart},
		{"downtime", 5, g.downtime},
		{"depose", 1, g.depose},
		{"rewind", 2, g.rewind},
		{"flap", 3, g.flap},
		{"churn", 1, g.churn},
		{"request fault", 9, g.faultRequest},
		{"watch fault", 7, g.faultWatch},
		{"gap", 5, g.openGap},
		{"bystander", 2, g.breakOneTenant},
	}
}

func (g *generator) generate() {
	var deck []move
	for _, mv := range g.moves() {
		deck = append(deck, slices.Repeat([]move{mv}, mv.weight)...)
	}
	previous, previousNamespace := "start", ""
	for length := 2 + g.random.IntN(2); len(g.moveNames) < length; {
		mv, namespace := pick(g.random, deck), pick(g.random, []string{firstTenant, firstTenant, firstTenant, "team-b", "team-b", "team-c"})
		if !mv.play(namespace) {
			continue
		}
		link := ", and for another tenant "
		if namespace == previousNamespace {
			link = ", then "
		}
		g.features = append(g.features, mv.name, previous+link+mv.name)
		g.moveNames = append(g.moveNames, mv.name+" ("+namespace+")")
		previous, previousNamespace = mv.name, namespace
	}
	var linger time.Duration
	if g.oneIn(6) {
		linger = pollWindow
	}
	g.addFinalExpectations(linger)
}

func pick[T any](random *rand.Rand, choices []T) T { return choices[random.IntN(len(choices))] }

func (g *generator) oneIn(n int) bool { return g.random.IntN(n) == 0 }

func (g *generator) another(namespace string) string {
	if namespace == firstTenant {
		return "team-b"
	}
	return firstTenant
}

// busy makes the namespace a member, and at random has it served, gives it work, or does nothing more.
func (g *generator) busy(namespace string) {
	g.join(namespace)
	switch g.random.IntN(3) {
	case 0:
		g.joinAndServe(namespace)
	case 1:
		g.work(namespace)
	}
}

func (g *generator) joinWithWork(namespace string) bool {
	if g.states[namespace] == member {
		return false
	}
	g.busy(namespace)
	return true
}

func (g *generator) leaveWithWork(namespace string) bool {
	g.busy(namespace)
	g.leave(namespace)
	return true
}

func (g *generator) deleteWithWork(namespace string) bool {
	if g.states[namespace] != outsider {
		g.busy(namespace)
	}
	g.delete(namespace)
	return true
}

func (g *generator) readd(namespace string) bool {
	g.leaveWithWork(namespace)
	if g.oneIn(3) {
		g.expectReleased(namespace)
	}
	g.join(namespace)
	return true
}

func (g *generator) recreate(namespace string) bool {
	g.deleteWithWork(namespace)
	g.join(namespace)
	return true
}

func (g *generator) workAsOutsider(namespace string) bool {
	if !g.canLeave() || g.states[namespace] == member {
		return false
	}
	if g.states[namespace] == absent {
		g.create(namespace)
	}
	g.work(namespace)
	return true
}

func (g *generator) restart(namespace string) bool {
	g.busy(namespace)
	g.restartSomeProcess()
	return true
}

// flap has another tenant come and go while this one is served.
func (g *generator) flap(namespace string) bool {
	other := g.another(namespace)
	g.join(namespace)
	g.leave(other)
	flapping := g.nested(func() { g.join(other); g.leave(other) })
	g.add(scenario.Step{Parallel: [][]scenario.Step{
		g.nested(func() { g.expectServed(namespace) }),
		{{Repeat: &scenario.Repeat{Times: 3, Steps: flapping}}},
	}})
	return true
}

// churn has a tenant join and leave often enough for the checks on growth.
func (g *generator) churn(namespace string) bool {
	g.release(namespace)
	membership := g.nested(func() { g.joinAndServe(namespace); g.release(namespace) })
	g.add(scenario.Step{Repeat: &scenario.Repeat{Times: history.MinSamples, Steps: membership}})
	return true
}

func (g *generator) restartSomeProcess() {
	g.add(scenario.Step{Restart: pick(g.random, g.subject.UnderTest()).Name})
}
