package explore

import (
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/spec/vary"
)

// mostPatches bounds the suggestions that one random input combines.
const mostPatches = 4

// edit makes some of a probe's changes in order. The last one comes in calm, in a gap, while a process is down or just
// before a restart, and may be undone.
func (g *generator) edit(namespace string) bool {
	probes := slices.DeleteFunc(slices.Clone(g.subject.Tenant.Probes), func(p subject.Probe) bool { return len(p.Changes) == 0 })
	if len(probes) == 0 {
		return false
	}
	p := pick(g.random, probes)
	changes := p.Changes[:1+g.random.IntN(len(p.Changes))]
	change := func(c subject.Change) {
		g.add(scenario.Step{Change: &scenario.Change{Namespaces: []string{namespace}, Probe: p.Name, Name: c.Name}})
	}
	// Fresh work replaces any that has had changes.
	g.join(namespace)
	g.expectServed(namespace)
	for _, c := range changes[:len(changes)-1] {
		change(c)
		g.expectDone(namespace)
	}
	last, process := func() { change(changes[len(changes)-1]) }, pick(g.random, g.subject.UnderTest()).Name
	pick(g.random, []func(){
		last,
		func() { g.add(scenario.Step{Gap: &scenario.Gap{Steps: g.nested(last)}}) },
		func() {
			g.add(scenario.Step{Stop: &scenario.Stop{Process: process}})
			last()
			g.add(scenario.Step{Start: process})
		},
		func() {
			last()
			g.add(scenario.Step{Restart: process})
		},
	})()
	if g.expectDone(namespace); g.oneIn(2) {
		g.add(scenario.Step{Undo: []string{namespace}})
		g.expectDone(namespace)
	}
	// Later moves need work that is as the probe gives it.
	g.served[namespace] = false
	return true
}

func (g *generator) touch(namespace string) bool {
	if !g.subject.CanWithdraw() {
		return false
	}
	g.finish(namespace)
	g.add(scenario.Step{Touch: []string{namespace}})
	g.rest(namespace)
	return true
}

// unusualInput combines a few of the schema's suggestions. A plan gets only one, since two may rightly contend for an
// object, and it comes in a tenant of its own, since nothing is promised about its deletion.
func (g *generator) unusualInput(namespace string) bool {
	const tenant = "team-odd"
	if len(g.unusual) == 0 || g.states[tenant] != absent {
		return false
	}
	first := pick(g.random, g.unusual)
	patches := slices.Clone(first.Patches)
	alike := slices.DeleteFunc(slices.Clone(g.unusual), func(in vary.Input) bool { return in.Probe != first.Probe || len(in.Patches) > 1 })
	for range min(len(alike), g.random.IntN(mostPatches)) {
		patches = append(patches, pick(g.random, alike).Patches...)
	}
	g.joinAndServe(tenant)
	g.add(scenario.Step{Vary: &scenario.Vary{Namespaces: []string{tenant}, Probe: first.Probe, Patches: patches}})
	g.join(namespace)
	g.expectServed(namespace)
	g.rest(tenant)
	return true
}
