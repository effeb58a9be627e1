package session

import (
	"context"
	"slices"
	"sync"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// CleanUp records the writes by which a process cleans up. The rewind step uses it to find the cluster's state from
// before them.
type CleanUp struct {
	// Revision is the cluster's revision just before the first delete. Without one, it is that before the first write
	// to an object that is being deleted, such as the removal of a finalizer. Otherwise it is 0.
	Revision uint64
	Deletes  []*history.Request
	match    scenario.Match
}

type cleanUps struct {
	mu   sync.Mutex
	open []*CleanUp
}

// TrackCleanUp records the matching writes until stop is called, which returns them.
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

func (s *Session) noteCleanUp(ctx context.Context, r *history.Request) {
	// The lock holds back all other writes while the revision is read.
	s.cleanUps.mu.Lock()
	defer s.cleanUps.mu.Unlock()
	for _, cleanUp := range s.cleanUps.open {
		if !cleanUp.match.Matches(r) {
			continue
		}
		marks := r.IsDelete() && len(cleanUp.Deletes) == 0 || cleanUp.Revision == 0 && s.isBeingDeleted(ctx, r)
		if r.IsDelete() {
			cleanUp.Deletes = append(cleanUp.Deletes, r)
		}
		if marks {
			var err error
			if cleanUp.Revision, err = s.Prober.Objects.Revision(context.WithoutCancel(ctx)); err != nil {
				s.abort(err)
			}
		}
	}
}

func (s *Session) isBeingDeleted(ctx context.Context, r *history.Request) bool {
	if r.Verb == "create" || r.Name == "" {
		return false
	}
	// If the object cannot be read, the write will fail too.
	object, _ := s.Prober.Objects.Get(ctx, refOf(r, r.Name))
	return object != nil && object.GetDeletionTimestamp() != nil
}
