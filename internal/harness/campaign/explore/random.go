package explore

import (
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

const (
	// contenders is how many random plans compete for each place.
	contenders = 4
	// mostDisturbances bounds the faults and gaps of a plan, since each one raises a correct client's back-off.
	mostDisturbances = 2
)

// mostNovel draws a few plans and keeps the one whose features have been tried least.
func (p *planner) mostNovel() *scenario.Scenario {
	var best *mixer
	bestNovelty := -1.0
	for range contenders {
		m := &mixer{draft: newDraft(p.subject), traffic: p.traffic, random: p.random, patience: p.patience}
		m.mix()
		novelty := 0.0
		for _, feature := range m.features {
			novelty += 1 / float64(1+p.tried[feature])
		}
		if novelty /= float64(len(m.features)); novelty > bestNovelty {
			best, bestNovelty = m, novelty
		}
	}
	for _, feature := range best.features {
		p.tried[feature]++
	}
	return &scenario.Scenario{
		Name: "random", Description: "Random: " + strings.Join(best.story, ", ") + ".",
		HTTP1: p.random.IntN(8) == 0 && !best.needsHTTP2, Steps: best.steps,
	}
}

// mixer drafts one random plan.
type mixer struct {
	*draft
	traffic      Traffic
	random       *rand.Rand
	story        []string
	disturbances int
	patience     time.Duration
	needsHTTP2   bool
}

// move is a few steps on behalf of a namespace. play adds none, and returns false, where the move does not fit.
type move struct {
	name   string
	weight int
	play   func(namespace string) bool
}

// moves are weighted against their cost in seconds.
func (m *mixer) moves() []move {
	return []move{
		{"join", 8, m.joinWithWork},
		{"leave", 8, m.leaveWithWork},
		{"delete", 5, m.deleteWithWork},
		{"re-add", 6, m.readd},
		{"re-create", 4, m.recreate},
		{"outsider", 3, m.workAsOutsider},
		{"change work", 7, m.changeWork},
		{"same name", 2, m.sameName},
		{"idle", 1, m.idle},
		{"terminating bystander", 2, m.serveBesideTerminating},
		{"restart", 4, m.restart},
		{"downtime", 5, m.downtime},
		{"depose", 1, m.depose},
		{"rewind", 2, m.rewind},
		{"flap", 3, m.flap},
		{"churn", 1, m.churn},
		{"request fault", 9, m.faultRequest},
		{"watch fault", 7, m.faultWatch},
		{"gap", 5, m.openGap},
		{"bystander", 2, m.breakOneTenant},
	}
}

func (m *mixer) mix() {
	var deck []move
	for _, mv := range m.moves() {
		deck = append(deck, slices.Repeat([]move{mv}, mv.weight)...)
	}
	previous, previousNamespace := "start", ""
	for length := 2 + m.random.IntN(2); len(m.story) < length; {
		mv, namespace := pick(m.random, deck), pick(m.random, []string{firstTenant, firstTenant, firstTenant, "team-b", "team-b", "team-c"})
		if !mv.play(namespace) {
			continue
		}
		link := ", and for another tenant "
		if namespace == previousNamespace {
			link = ", then "
		}
		m.features = append(m.features, mv.name, previous+link+mv.name)
		m.story = append(m.story, mv.name+" ("+namespace+")")
		previous, previousNamespace = mv.name, namespace
	}
	var linger time.Duration
	if m.oneIn(6) {
		linger = lingering
	}
	m.conclude(linger)
}

func pick[T any](random *rand.Rand, choices []T) T { return choices[random.IntN(len(choices))] }

func (m *mixer) oneIn(n int) bool { return m.random.IntN(n) == 0 }

func (m *mixer) another(namespace string) string {
	if namespace == firstTenant {
		return "team-b"
	}
	return firstTenant
}

// busy makes the namespace a member that has been served, has work in flight, or is still being set up.
func (m *mixer) busy(namespace string) {
	m.join(namespace)
	switch m.random.IntN(3) {
	case 0:
		m.establish(namespace)
	case 1:
		m.work(namespace)
	}
}

func (m *mixer) joinWithWork(namespace string) bool {
	if m.standings[namespace] == member {
		return false
	}
	m.busy(namespace)
	return true
}

func (m *mixer) leaveWithWork(namespace string) bool {
	m.busy(namespace)
	m.leave(namespace)
	return true
}

func (m *mixer) deleteWithWork(namespace string) bool {
	if m.standings[namespace] != outsider {
		m.busy(namespace)
	}
	m.delete(namespace)
	return true
}

func (m *mixer) readd(namespace string) bool {
	m.leaveWithWork(namespace)
	if m.oneIn(3) {
		m.expectReleased(namespace)
	}
	m.join(namespace)
	return true
}

func (m *mixer) recreate(namespace string) bool {
	m.deleteWithWork(namespace)
	m.join(namespace)
	return true
}

func (m *mixer) workAsOutsider(namespace string) bool {
	if !m.canLeave() || m.standings[namespace] == member {
		return false
	}
	if m.standings[namespace] == absent {
		m.create(namespace)
	}
	m.work(namespace)
	return true
}

func (m *mixer) restart(namespace string) bool {
	m.busy(namespace)
	m.add(scenario.Step{Restart: pick(m.random, m.subject.UnderTest()).Name})
	return true
}

// flap has another tenant come and go while this one is served.
func (m *mixer) flap(namespace string) bool {
	other := m.another(namespace)
	m.join(namespace)
	m.leave(other)
	flapping := m.nested(func() { m.join(other); m.leave(other) })
	m.add(scenario.Step{Parallel: [][]scenario.Step{
		m.nested(func() { m.expectServed(namespace) }),
		{{Repeat: &scenario.Repeat{Times: 3, Steps: flapping}}},
	}})
	return true
}

// churn is long enough for the checks on growth.
func (m *mixer) churn(namespace string) bool {
	m.release(namespace)
	membership := m.nested(func() { m.establish(namespace); m.release(namespace) })
	m.add(scenario.Step{Repeat: &scenario.Repeat{Times: history.MinSamples, Steps: membership}})
	return true
}
