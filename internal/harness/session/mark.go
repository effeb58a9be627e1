package session

import (
	"context"
	"slices"
	"sync"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// Mark waits for a process to begin a clean-up.
type Mark struct {
	// Revision is the cluster's just before its first delete.
	Revision uint64
	Deletes  []*history.Request
	match    scenario.Match
}

type marks struct {
	mu   sync.Mutex
	open []*Mark
}

// MarkCleanUp fills in a mark from the matching deletes, until stop returns it.
func (s *Session) MarkCleanUp(match scenario.Match) (stop func() *Mark) {
	mark := &Mark{match: match}
	s.marks.mu.Lock()
	defer s.marks.mu.Unlock()
	s.marks.open = append(s.marks.open, mark)
	return func() *Mark {
		s.marks.mu.Lock()
		defer s.marks.mu.Unlock()
		s.marks.open = slices.DeleteFunc(s.marks.open, func(other *Mark) bool { return other == mark })
		return mark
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
	s.marks.mu.Lock()
	defer s.marks.mu.Unlock()
	for _, mark := range s.marks.open {
		if !mark.match.Matches(r) {
			continue
		}
		if mark.Deletes = append(mark.Deletes, r); mark.Revision == 0 {
			var err error
			if mark.Revision, err = s.Prober.Objects.Revision(context.WithoutCancel(ctx)); err != nil {
				s.abort(err)
			}
		}
	}
}
