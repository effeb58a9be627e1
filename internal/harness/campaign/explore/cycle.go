package explore

import (
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// cycle is the plan from which traffic is learned. stageOfStep has the start at index 0, and then each step's stage.
func cycle(s *subject.Subject) (plan *scenario.Scenario, stageOfStep []stage) {
	d := newDraft(s)
	upToHere := func(now stage) {
		for len(stageOfStep) <= len(d.steps) {
			stageOfStep = append(stageOfStep, now)
		}
	}
	// Each round lasts a little, so that the requests which trail its results fall into it.
	served := scenario.Expect{Served: []string{firstTenant}, For: s.Timeouts.Quiet}
	done := scenario.Expect{Done: []string{firstTenant}, For: s.Timeouts.Quiet}
	upToHere(atStart)
	d.join(firstTenant)
	d.expect(served)
	upToHere(atJoin)
	// The second ends by taking back the work of the first, and the third sees what follows from that.
	d.expect(served)
	d.expect(served)
	if s.CanBeUpdated() || s.Restores("") {
		d.expect(done)
	}
	upToHere(atWithdraw)
	if s.CanBeUpdated() {
		d.update(firstTenant)
		d.expect(done)
		upToHere(atUpdate)
	}
	if s.Restores("") {
		d.damage(firstTenant)
		d.expect(done)
		upToHere(atDamage)
	}
	d.release(firstTenant)
	upToHere(atLeave)
	d.join(firstTenant)
	d.expect(served)
	upToHere(atReturn)
	if d.canLeave() {
		d.delete(firstTenant)
		d.expectReleased(firstTenant)
		upToHere(atDelete)
	}
	return &scenario.Scenario{Name: "cycle", Description: "A tenant and its work go through their whole lives, without faults.", Steps: d.steps}, stageOfStep
}

// leaveForGood complements the cycle, whose tenant returns from its leave before any deadline for letting go of it has passed.
func leaveForGood(s *subject.Subject) *scenario.Scenario {
	d := newDraft(s)
	d.joinAndServe(firstTenant)
	d.leave(firstTenant)
	d.addFinalExpectations(pollWindow)
	return &scenario.Scenario{Name: "departure", Description: "A tenant leaves for good, without faults.", Steps: d.steps}
}
