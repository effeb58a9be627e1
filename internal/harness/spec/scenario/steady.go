package scenario

import "strconv"

// SteadyStateRepeats returns the indexes of the top-level repeats whose last cycle ends with as many members and lasting
// faults as their first. The others set a scene or clear it, and their count is part of what the scenario asks.
// The scenario must be valid.
func (s *Scenario) SteadyStateRepeats() []int {
	var steady []int
	r := newRehearsal(s)
	for i, step := range s.Steps {
		if step.Repeat == nil {
			_ = r.steps(s.Steps[i:i+1], "")
			continue
		}
		var first load
		for n := 1; n <= step.Repeat.Times; n++ {
			if _ = r.steps(step.Repeat.Steps, cycle(strconv.Itoa(n))); n == 1 {
				first = r.load()
			}
		}
		if r.load() == first {
			steady = append(steady, i)
		}
	}
	return steady
}

type load struct{ members, faults int }

func (r *rehearsal) load() (l load) {
	for _, state := range r.namespaces {
		if state == member {
			l.members++
		}
	}
	for _, state := range r.faults {
		if state == lasting {
			l.faults++
		}
	}
	return l
}
