package trial

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// Shared is what the trials of one subject learn for each other, on whichever control plane they run. It is safe for
// concurrent use. With a nil Shared, each trial finds everything out for itself.
type Shared struct {
	// confirmed holds the findings that extra runs have confirmed: growth that continued through a longer run, an end
	// state that differed twice, and crashes that were the same in every rerun.
	confirmed sync.Map
	// baselines maps a baselineKey to its *sharedBaseline.
	baselines sync.Map
	// rewritesAtRest has what the subject last changed while it was left alone.
	rewritesAtRest atomic.Pointer[[]history.Rewrite]
	// survey is set before the first trial, if at all.
	survey *survey
}

// sharedBaseline is locked while its runs are made, so that a second trial waits for them.
type sharedBaseline struct {
	sync.Mutex
	runs []baselineRun
}

func (s *Shared) baselineFor(key baselineKey) *sharedBaseline {
	if s == nil {
		return &sharedBaseline{}
	}
	baseline, _ := s.baselines.LoadOrStore(key, &sharedBaseline{})
	return baseline.(*sharedBaseline)
}

func (s *Shared) knownRewritesAtRest() []history.Rewrite {
	if s == nil || s.rewritesAtRest.Load() == nil {
		return nil
	}
	return *s.rewritesAtRest.Load()
}

func (s *Shared) keepRewritesAtRest(rewrites []history.Rewrite) {
	if s != nil {
		s.rewritesAtRest.Store(&rewrites)
	}
}

// confirm stores the findings that both runs had. One that only the longer run showed is not stored, so each scenario
// still gets its own longer run for it.
func (s *Shared) confirm(first, longer []result.Violation) {
	for _, v := range longer {
		if s != nil && hasFinding(first, v) {
			s.confirmed.Store(v.Finding, true)
		}
	}
}

func (s *Shared) hasConfirmed(violations []result.Violation) bool {
	return s != nil && !slices.ContainsFunc(violations, func(v result.Violation) bool {
		_, found := s.confirmed.Load(v.Finding)
		return !found
	})
}
