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

// ObserveWrites calls the observer until stop is called.
func (s *Session) ObserveWrites(observer WriteObserver) (stop func()) {
	s.observers.Store(&observer, true)
	return func() { s.observers.Delete(&observer) }
}

func (s *Session) beforeWrite(ctx context.Context, r *history.Request) (after func()) {
	s.keepOriginal(ctx, r)
	if process := s.Group.Instance(r.Process); process != nil && process.Container != nil {
		process.Container.NoteWrite(r)
	}
	if !r.IsWork() || slices.Contains(s.Subject.Helpers(), history.ProcessOf(r.Process)) {
		return nil
	}
	if r.Subresource == "" {
		s.noteCleanUp(ctx, r)
	}
	var afters []func()
	for observer := range s.observers.Range {
		if after := (*observer.(*WriteObserver))(ctx, r, refOf(r, r.Name)); after != nil {
			afters = append(afters, after)
		}
	}
	if afters == nil {
		return nil
	}
	return func() {
		for _, after := range afters {
			after()
		}
	}
}
