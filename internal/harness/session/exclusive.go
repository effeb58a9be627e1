package session

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/kubechurn/kubechurn/internal/harness/session/pod"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// IsExclusive reports whether only one copy of the subject can run at a time, as when its Pod's fixed ports are opened
// on the host.
func IsExclusive(s *subject.Subject) bool {
	return s.Exclusive || slices.ContainsFunc(s.Processes, func(p subject.Process) bool { return p.Pod && !pod.IsIsolated(p) })
}

// lockSubject takes a file lock, so that no other worker or process (as under ginkgo -p) runs the same subject.
func lockSubject(ctx context.Context, name string) (unlock func(), err error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = os.TempDir()
	}
	dir := filepath.Join(cache, "kubechurn", "locks")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, fmt.Sprintf("%x", sha256.Sum256([]byte(name)))))
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, fmt.Errorf("waiting for another copy of the exclusive subject %s: %w", name, err)
	}
	return func() { _ = lock.Close() }, nil
}
