package explore

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// target is what a systematic plan tries: one effect on one kind of request, in one stage.
type target struct {
	seenRequest
	effect effect
}

func (t target) feature() string {
	return fmt.Sprint(t.effect.Family, " ", t.Process, " ", t.request, " ", t.Stage)
}

// earlyPlans is the number of plans within which every kind of write has been a target.
const earlyPlans = 40

// systematicOrder returns the targets of each systematic plan. The first early plans cover every kind of write. A plan
// has several targets only if the writes would not otherwise fit into earlyPlans.
func systematicOrder(s *subject.Subject, traffic Traffic, maxUnnoticed time.Duration, random *rand.Rand) (plans [][]target, early int) {
	var writes, rest []target
	for _, t := range interleaved(targetsOf(s, traffic, maxUnnoticed), random) {
		if t.writes() && !slices.ContainsFunc(writes, func(other target) bool { return other.request == t.request }) {
			writes = append(writes, t)
		} else {
			rest = append(rest, t)
		}
	}
	const room = earlyPlans - plansWithoutFaults
	plans = slices.Collect(slices.Chunk(writes, max(1, (len(writes)+room-1)/room)))
	return slices.AppendSeq(plans, slices.Chunk(rest, 1)), len(plans)
}

func targetsOf(s *subject.Subject, traffic Traffic, maxUnnoticed time.Duration) (targets []target) {
	for _, req := range traffic.Requests {
		for _, now := range req.stages() {
			for _, e := range req.requestEffects() {
				targets = append(targets, target{req.at(now), e})
			}
		}
		if !req.Watched {
			continue
		}
		// An open watch delivers events in every stage, not only in the one that opened it.
		for _, now := range watchedStages(s, req) {
			for _, e := range append(watchEffects(maxUnnoticed), gap()) {
				targets = append(targets, target{req.at(now), e})
			}
		}
	}
	return targets
}

func watchedStages(s *subject.Subject, watch seenRequest) []stage {
	return slices.DeleteFunc([]stage{atJoin, atWork, atWithdraw, atUpdate, atDamage, atLeave, atDelete}, func(now stage) bool {
		return !canReach(s, []stage{now}) || now == atWithdraw && !s.CanWithdraw() ||
			now == atJoin && watch.Scope == inTenant || now == atLeave && s.Tenant.Join.Everyone()
	})
}

// interleaved groups similar targets, shuffles each group, and takes one from each in turn, so that every sort of fault
// comes early.
func interleaved(targets []target, random *rand.Rand) (order []target) {
	type sort struct {
		scope  scope
		writes bool
		family string
	}
	var piles [][]target
	pileOf := map[sort]int{}
	for _, t := range targets {
		key := sort{t.Scope, t.writes(), t.effect.Family}
		if _, exists := pileOf[key]; !exists {
			pileOf[key], piles = len(piles), append(piles, nil)
		}
		piles[pileOf[key]] = append(piles[pileOf[key]], t)
	}
	for _, pile := range piles {
		random.Shuffle(len(pile), func(i, j int) { pile[i], pile[j] = pile[j], pile[i] })
	}
	for len(piles) > 0 {
		for i, pile := range piles {
			order, piles[i] = append(order, pile[0]), pile[1:]
		}
		piles = slices.DeleteFunc(piles, func(pile []target) bool { return len(pile) == 0 })
	}
	return order
}

// systematicPlan builds the plan for some targets. All targets of one stage get the same steps around the fault, so
// that they share their baseline runs. It gives no more work after the fault: that would withdraw the earlier input,
// and any duplicate result would go with it.
func systematicPlan(s *subject.Subject, targets []target) *scenario.Scenario {
	d := newDraft(s)
	var descriptions []string
	for i, t := range targets {
		namespace := firstTenant
		if i > 0 {
			namespace += fmt.Sprint(i + 1)
		}
		d.addTarget(t, faultFor(t.seenRequest, t.effect, namespace, s.Timeouts), namespace)
		descriptions = append(descriptions, t.describe())
	}
	d.addFinalExpectations(0)
	t := targets[0]
	return &scenario.Scenario{
		Name:        fmt.Sprintf("%s-%s-%s-at-%s", t.effect.Family, t.Verb, shortResource(t.Resource), t.Stage),
		Description: strings.Join(descriptions, " "), Steps: d.steps,
	}
}

func (t target) describe() string {
	description := "Fails %s from %s"
	switch {
	case t.effect.OnWatches():
		description = "Faults the watch of %s from %s: " + t.effect.Family
	case t.effect.Holds:
		description = "Holds %s from %s while the tenant leaves"
	case t.effect.Kills:
		description = "Lets %s through, and kills %s"
	case t.effect.MayCommit:
		description = "Loses the response to %s from %s"
	case t.effect.Meddles:
		description = "Has %s from %s meet a conflict"
	case t.effect.AllowsProgress:
		description = "Shortens the pages of %s from %s"
	}
	return fmt.Sprintf(description+" (stage: %s).", t.request, t.Process, t.Stage)
}

func (d *draft) addTarget(t target, f *scenario.Fault, namespace string) {
	switch {
	case t.effect.OnWatches():
		d.changeUnderWatchFault(t, f, namespace)
	case t.effect.Holds:
		d.holdAcrossLeave(t.seenRequest, f, namespace)
	default:
		d.faultAndRecover(t.seenRequest, f, namespace)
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
