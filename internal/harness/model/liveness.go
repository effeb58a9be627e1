package model

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

// A subject that has frozen ignores former tenants too, and keeps its old results. So a wait that shows only silence
// proves something only if the subject does fresh work afterwards.

func (s *State) applyOutcome(o *history.Outcome) {
	if t := s.tenants[o.Namespace]; t != nil && t.Former && o.Of == history.TrafficEnded {
		t.releasedAt = cmp.Or(t.releasedAt, s.Now)
	}
	if o.Of == history.TrafficEnded || o.Of == history.ScenarioCondition || o.Of == history.Idled {
		s.silenceEnded()
	}
}

// workWasDone notes that fresh work, which was given at that time, is done. If a process has ended since, the work may
// be its predecessor's.
func (s *State) workWasDone(givenAt time.Duration) {
	if givenAt < s.killedAt {
		s.silenceEnded()
		return
	}
	s.provenAt = max(s.provenAt, givenAt)
	for _, instance := range slices.Sorted(maps.Keys(s.processes)) {
		life := s.processes[instance]
		life.hasServed = life.hasServed || life.StartedAt <= givenAt
		s.worksAgain(instance)
	}
}

func (s *State) silenceEnded() { s.silentAt = s.Now }

// HasServedSince reports whether the processes that run now have done fresh work that was given at that time or later.
func (s *State) HasServedSince(at time.Duration) bool { return s.HasServed() && s.provenAt >= at }

// HasServed reports whether the processes that run now have done fresh work.
func (s *State) HasServed() bool { return s.provenAt > 0 }

// RestsOnSilence reports whether something was seen, since the subject last did fresh work, that a frozen subject
// would have shown too.
func (s *State) RestsOnSilence() bool { return s.silentAt > s.provenAt }

// IsKnownAlive reports whether the processes that run now have done fresh work, and after every silence.
func (s *State) IsKnownAlive() bool { return s.HasServed() && !s.RestsOnSilence() }
