package trial

import "github.com/kubechurn/kubechurn/internal/harness/spec/scenario"

// Share is the part of a sweep that a trial runs. The zero Share is all of it.
type Share struct {
	Part Part
	// Further is the number of further points that belong to the first part.
	Further int
}

// Part divides a sweep between the default suite and the slow set.
type Part int

// The parts.
const (
	Whole Part = iota
	// FirstPart has the points that matter most, and Share.Further of the others. SecondPart has the rest.
	FirstPart
	SecondPart
)

// shareOf returns the things that a share has, in their order.
func shareOf[T any](s Share, all []T, isFurther func(T) bool) (chosen []T) {
	further := 0
	for _, thing := range all {
		if isFurther(thing) {
			further++
		}
		if isInFirst := !isFurther(thing) || further <= s.Further; s.Part == Whole || isInFirst == (s.Part == FirstPart) {
			chosen = append(chosen, thing)
		}
	}
	return chosen
}

func (s Share) ofPoints(all []point) (chosen []scenario.Point) {
	for _, p := range shareOf(s, all, func(p point) bool { return p.isFurther }) {
		chosen = append(chosen, p.Point)
	}
	return chosen
}

func (s Share) whyEmpty() string {
	if s.Part == FirstPart {
		return "all the points of its sweep are left to the slow set"
	}
	return "the default suite tries all the points of its sweep"
}
