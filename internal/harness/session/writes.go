package session

import (
	"context"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/objects"
)

// WriteObserver is called just before a write of the subject's is forwarded. If it returns a function, that is called
// once the write has been carried out.
type WriteObserver func(ctx context.Context, r *history.Request, target objects.Ref) (after func())

// ObserveWrites replaces the observer. With nil there is none.
func (s *Session) ObserveWrites(observer WriteObserver) { s.observer.Store(&observer) }

func (s *Session) beforeWrite(ctx context.Context, r *history.Request) (after func()) {
	s.keepOriginal(ctx, r)
	if container := s.containers[r.Process]; container != nil {
		container.NoteWrite(r)
	}
	if !r.IsWork() || slices.Contains(s.Subject.Helpers(), history.ProcessOf(r.Process)) {
		return nil
	}
	if r.Subresource == "" {
		s.noteCleanUp(ctx, r)
	}
	if observer := s.observer.Load(); observer != nil && *observer != nil {
		return (*observer)(ctx, r, refOf(r, r.Name))
	}
	return nil
}
