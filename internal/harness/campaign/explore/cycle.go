package explore

import (
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// cycle returns the plan from which the subject's traffic is learned: a tenant and its work go through every stage,
// without faults. stageOfStep has the stage of the subject's start at index 0, and then that of each step.
func cycle(s *subject.Subject) (plan *scenario.Scenario, stageOfStep []stage) {
	d := newDraft(s)
	upToHere := func(now stage) {
		for len(stageOfStep) <= len(d.steps) {
			stageOfStep = append(stageOfStep, now)
		}
	}
	// Each expectation lasts a little longer, so that requests which come just after the result count towards the same
	// stage.
	served := scenario.Expect{Served: []string{firstTenant}, For: s.Timeouts.Quiet}
	done := scenario.Expect{Done: []string{firstTenant}, For: s.Timeouts.Quiet}
	upToHere(atStart)
	d.join(firstTenant)
	d.expect(served)
	upToHere(atJoin)
	// The second `served` ends by withdrawing the work of the first, and the third covers the requests that this
	// causes.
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

// leaveForGood returns a plan in which a tenant leaves and stays away. The cycle does not test that, since its tenant
// returns before any deadline for releasing it has passed.
func leaveForGood(s *subject.Subject) *scenario.Scenario {
	d := newDraft(s)
	d.joinAndServe(firstTenant)
	d.leave(firstTenant)
	d.addFinalExpectations(pollWindow)
	return &scenario.Scenario{Name: "departure", Description: "A tenant leaves for good, without faults.", Steps: d.steps}
}
