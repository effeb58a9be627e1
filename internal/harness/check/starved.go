package check

import (
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// starvedJustBefore is how lately the subject must have been starved, and for how long at least. One that has had a calm
// moment since could have caught up.
const starvedJustBefore = 2 * time.Second

// aboutDeadlines lists the checks that a subject violates by being late. A crash is one too, unless it is a panic, since a
// late process fails its liveness probe or loses its Lease.
var aboutDeadlines = []string{BystanderBlocked, DeletionStuck, Expectation, FalseStatus, MetricLeak, NotServed, StaleOutput, TrafficAfterLeave, TwoLeaders, WatchLeak}

// discardIfStarved drops the deadlines that were missed while the machine starved the subject, and makes the run inconclusive.
func discardIfStarved(h *history.History, res *result.Scenario, status *runStatus) {
	discard(res, status, "the machine starved the subject of processor time", func(v result.Violation) bool {
		mayBeLate := slices.Contains(aboutDeadlines, v.Check) || v.Check == Crash && !hasPanicked(h, v.Process)
		return mayBeLate && wasStarved(h, time.Duration(v.AtSeconds*float64(time.Second)))
	})
}

// wasStarved reports whether the subject was starved for half of the step that was running at that time, and up to
// that time.
func wasStarved(h *history.History, at time.Duration) bool {
	var stepBegan, starved, lastStarved time.Duration
	for _, e := range h.Events {
		switch {
		case e.Step != nil && e.At < at:
			stepBegan, starved = e.At, 0
		case e.Starved > 0 && e.At-e.Starved < at:
			starved, lastStarved = starved+min(e.At, at)-max(e.At-e.Starved, stepBegan), e.At
		}
	}
	return starved >= starvedJustBefore && 2*starved >= at-stepBegan && at-lastStarved <= starvedJustBefore
}
