package scenario

import "strconv"

// SteadyStateRepeats returns the indexes of the top-level repeats that keep a steady state: their last cycle ends with
// as many members and lasting faults as their first. Only those can be lengthened. The others set something up or tear
// it down, so their count matters to the scenario. The scenario must be valid.
func (s *Scenario) SteadyStateRepeats() []int {
	var steady []int
	r := newSimulation(s)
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

func (r *simulation) load() (l load) {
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
