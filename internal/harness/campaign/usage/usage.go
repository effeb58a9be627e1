// Package usage works out two figures from all the histories of a run: how many requests the subject sends while it is
// idle, and which of its RBAC permissions no request needed. Neither bears on a verdict.
package usage

import (
	"sync"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// Tally adds up the histories of one subject, and keeps none of them. It is safe for concurrent use.
type Tally struct {
	subject *subject.Subject

	mu          sync.Mutex
	idle        *result.Idle
	permissions *permissions
	hasHistory  bool
}

// NewTally returns an empty tally.
func NewTally(s *subject.Subject) *Tally {
	return &Tally{subject: s, permissions: permissionsOf(s)}
}

// Add takes in a finished history.
func (t *Tally) Add(h *history.History) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.hasHistory = true
	for _, s := range idleSpans(h) {
		t.idle = result.SumIdle(t.idle, s.count(h, t.subject.UnderTest()))
	}
	for n := range needsOf(h) {
		t.permissions.use(n)
	}
}

// Idle returns nil if no history had an idle span.
func (t *Tally) Idle() *result.Idle {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.idle
}

// RBAC returns nil if nothing ran, or if the manifests give no permission to a process under test.
func (t *Tally) RBAC() *result.RBAC {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.hasHistory {
		return nil
	}
	return t.permissions.figure()
}
