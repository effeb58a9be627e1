package session

import (
	"context"
	"slices"
	"sync"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// CleanUp waits for a process to begin a clean-up.
type CleanUp struct {
	// Revision is the cluster's just before its first delete.
	Revision uint64
	Deletes  []*history.Request
	match    scenario.Match
}

type cleanUps struct {
	mu   sync.Mutex
	open []*CleanUp
}

// TrackCleanUp fills in a mark from the matching deletes, until stop returns it.
func (s *Session) TrackCleanUp(match scenario.Match) (stop func() *CleanUp) {
	cleanUp := &CleanUp{match: match}
	s.cleanUps.mu.Lock()
	defer s.cleanUps.mu.Unlock()
	s.cleanUps.open = append(s.cleanUps.open, cleanUp)
	return func() *CleanUp {
		s.cleanUps.mu.Lock()
		defer s.cleanUps.mu.Unlock()
		s.cleanUps.open = slices.DeleteFunc(s.cleanUps.open, func(other *CleanUp) bool { return other == cleanUp })
		return cleanUp
	}
}

func (s *Session) beforeWrite(ctx context.Context, r *history.Request) {
	s.keepOriginal(ctx, r)
	if container := s.containers[r.Process]; container != nil {
		container.SeeWrite(r)
	}
	if !r.IsDelete() || !r.IsWork() || slices.Contains(s.Subject.Helpers(), history.ProcessOf(r.Process)) {
		return
	}
	// The lock keeps every delete back while the revision is read.
	s.cleanUps.mu.Lock()
	defer s.cleanUps.mu.Unlock()
	for _, cleanUp := range s.cleanUps.open {
		if !cleanUp.match.Matches(r) {
			continue
		}
		if cleanUp.Deletes = append(cleanUp.Deletes, r); cleanUp.Revision == 0 {
			var err error
			if cleanUp.Revision, err = s.Prober.Objects.Revision(context.WithoutCancel(ctx)); err != nil {
				s.abort(err)
			}
		}
	}
}
