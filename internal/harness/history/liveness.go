package history

func (s *State) applyOutcome(o *Outcome) {
	if t := s.tenants[o.Namespace]; t != nil && o.Of == TrafficEnded {
		t.wasReleased = true
	}
	switch {
	case o.Met && o.Fresh && s.Now-o.Waited >= s.killedAt:
		s.provenAt = max(s.provenAt, s.Now-o.Waited)
		for instance, life := range s.processes {
			life.hasServed = life.hasServed || life.StartedAt <= s.Now-o.Waited
			s.worksAgain(instance)
		}
		if o.Held {
			s.silentAt = s.Now
		}
	case o.Of == WorkDone, o.Of == WorkIgnored, o.Of == TrafficEnded, o.Of == ScenarioCondition, o.Of == Idled:
		s.silentAt = s.Now
	}
}

// HasServed reports whether the processes that run now have done fresh work.
func (s *State) HasServed() bool { return s.provenAt > 0 }

// RestsOnSilence reports whether something was seen, since the subject last did fresh work, that a frozen subject
// would have shown too.
func (s *State) RestsOnSilence() bool { return s.silentAt > s.provenAt }

// IsKnownAlive reports whether the processes that run now have done fresh work, and after every silence.
func (s *State) IsKnownAlive() bool { return s.HasServed() && !s.RestsOnSilence() }
