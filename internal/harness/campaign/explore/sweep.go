package explore

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// cycle is the plan from which traffic is learned. stageOfStep has the start at index 0, and then each step's stage.
func cycle(s *subject.Subject) (plan *scenario.Scenario, stageOfStep []stage) {
	d := newDraft(s)
	d.join(firstTenant)
	// Each round lasts a little, so that the requests which trail its results fall into it.
	// The second ends by taking back the work of the first, and the third sees what follows from that.
	for range 3 {
		d.expect(scenario.Expect{Served: []string{firstTenant}, For: s.Timeouts.Quiet})
	}
	d.release(firstTenant)
	d.establish(firstTenant)
	plan = &scenario.Scenario{Name: "cycle", Description: "A tenant joins, works, leaves and returns, without faults.", Steps: d.steps}
	return plan, []stage{atStart, atJoin, atJoin, atRetire, atRetire, atLeave, atLeave, atReturn, atReturn}
}

// departure complements the cycle, whose tenant returns before any deadline for letting go of it has passed.
func departure(s *subject.Subject) *scenario.Scenario {
	d := newDraft(s)
	d.establish(firstTenant)
	d.leave(firstTenant)
	d.conclude(lingering)
	return &scenario.Scenario{Name: "departure", Description: "A tenant leaves for good, without faults.", Steps: d.steps}
}

// target is one plan of the sweep.
type target struct {
	sighting
	effect effect
}

func (t target) feature() string { return fmt.Sprint(t.effect.Family, " ", t.Process, " ", t.request) }

// sweepOrder deals the targets out from piles of similar ones, so that every sort of fault comes early.
func sweepOrder(traffic Traffic, random *rand.Rand) []target {
	type sort struct {
		scope  scope
		writes bool
		family string
	}
	var piles [][]target
	pileOf := map[sort]int{}
	for _, sight := range traffic.Requests {
		for _, e := range sight.sweptEffects() {
			key := sort{sight.Scope, sight.writes(), e.Family}
			if _, exists := pileOf[key]; !exists {
				pileOf[key], piles = len(piles), append(piles, nil)
			}
			piles[pileOf[key]] = append(piles[pileOf[key]], target{sight, e})
		}
	}
	for _, pile := range piles {
		random.Shuffle(len(pile), func(i, j int) { pile[i], pile[j] = pile[j], pile[i] })
	}
	var order []target
	for len(piles) > 0 {
		for i, pile := range piles {
			order, piles[i] = append(order, pile[0]), pile[1:]
		}
		piles = slices.DeleteFunc(piles, func(pile []target) bool { return len(pile) == 0 })
	}
	return order
}

// plan gives all targets of a stage the same steps around the fault, so that they share one fault-free run for
// state-diverged. It gives no work after the fault's, which would take a duplicate away with its input.
func (t target) plan(s *subject.Subject) *scenario.Scenario {
	d := newDraft(s)
	d.strike(t, faultFor(t.sighting, t.effect, firstTenant, s.Timeouts), firstTenant)
	d.conclude(0)
	description := "Fails %s from %s."
	switch {
	case t.effect.Holds:
		description = "Holds %s from %s while the tenant leaves."
	case t.effect.Kills:
		description = "Lets %s through, and kills %s."
	case t.effect.MayCommit:
		description = "Loses the response to %s from %s."
	}
	return &scenario.Scenario{
		Name:        fmt.Sprintf("%s-%s-%s", t.effect.Family, t.Verb, shortResource(t.Resource)),
		Description: fmt.Sprintf(description, t.request, t.Process), Steps: d.steps,
	}
}

func (d *draft) strike(t target, f *scenario.Fault, namespace string) {
	if t.effect.Holds {
		d.holdAcrossLeave(t.sighting, f, namespace)
	} else {
		d.inflict(t.sighting, f, namespace)
	}
}

// shortResource makes "deployments-status" of "deployments.apps/status".
func shortResource(resource string) string {
	const longest = 80
	resource, subresource, _ := strings.Cut(resource, "/")
	resource, _, _ = strings.Cut(resource, ".")
	short := strings.TrimSuffix(resource+"-"+subresource, "-")
	return short[:min(len(short), longest)]
}
