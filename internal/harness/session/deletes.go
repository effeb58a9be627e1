package session

import (
	"context"
	"slices"
	"sync"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// CleanUp records the deletes by which a process cleans up. The rewind step uses it to find the cluster's state from
// before them.
type CleanUp struct {
	// Revision is the cluster's revision just before the first delete, or 0 if there was none.
	Revision uint64
	Deletes  []*history.Request
	match    scenario.Match
}

type cleanUps struct {
	mu   sync.Mutex
	open []*CleanUp
}

// TrackCleanUp records the matching deletes until stop is called, which returns them.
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
		container.NoteWrite(r)
	}
	if !r.IsDelete() || !r.IsWork() || slices.Contains(s.Subject.Helpers(), history.ProcessOf(r.Process)) {
		return
	}
	// The lock holds back all other deletes while the revision is read.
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
