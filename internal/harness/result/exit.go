package result

// Count is the number of scenarios that got a verdict.
func (r *Report) Count(verdict Verdict) int {
	n := 0
	for i := range r.Scenarios {
		if r.Scenarios[i].Verdict == verdict {
			n++
		}
	}
	return n
}

// ExitCode is 1 after a violation, whatever else happened. It is 0 only when the run was complete,
// something passed, and every other scenario was skipped without having been asked for. Otherwise it is 3.
func (r *Report) ExitCode() int {
	unproven := r.Error != "" || r.Count(Pass) == 0
	for i := range r.Scenarios {
		switch s := &r.Scenarios[i]; {
		case s.Verdict == Fail || len(s.Violations) > 0:
			return 1
		case s.Verdict == Pass, s.Verdict == Skipped && !s.Requested:
		default:
			unproven = true
		}
	}
	if unproven {
		return 3
	}
	return 0
}
