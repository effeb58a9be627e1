// Package longtest marks the tests that `make test` leaves to `make test-all`.
package longtest

import (
	"os"
	"testing"
)

// Wanted reports whether the long tests are to run.
func Wanted() bool { return os.Getenv("KUBECHURN_FULL") == "1" }

// Mark skips the test unless the long tests are wanted.
func Mark(t testing.TB) {
	t.Helper()
	if !Wanted() {
		t.Skip("a long test: make test-all runs it")
	}
}
