package chart

import (
	"slices"
	"sort"
	"time"
)

// timeAxis shares half its width equally among the steps, and half by their duration. On a linear axis, one wait for a
// ten-second timeout would squeeze the steps that caused it into a few pixels.
type timeAxis struct {
	extent
	// knots holds the times of the run's start, each step's start and the run's end, without repeats.
	knots []time.Duration
}

func newTimeAxis(s *timelineData, room extent) timeAxis {
	knots := []time.Duration{0}
	for _, step := range s.steps {
		knots = append(knots, max(step.at, 0))
	}
	return timeAxis{room, slices.Compact(append(knots, s.end))}
}

func (a timeAxis) x(at time.Duration) float64 {
	intervals := len(a.knots) - 1
	end := a.knots[intervals]
	at = min(max(at, 0), end)
	i := sort.Search(intervals-1, func(i int) bool { return a.knots[i+1] > at })
	byStep := (float64(i) + float64(at-a.knots[i])/float64(a.knots[i+1]-a.knots[i])) / float64(intervals)
	byTime := float64(at) / float64(end)
	return a.left + (a.right-a.left)*(byStep+byTime)/2
}

func (a timeAxis) extents(spans []span) []extent {
	extents := make([]extent, len(spans))
	for i, s := range spans {
		extents[i] = extent{a.x(s.from), a.x(s.to)}
	}
	return extents
}
