// Package poll waits on observed conditions.
package poll

import (
	"context"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/threshold"
)

const shortestPause = 3 * time.Millisecond

// Expired reports whether the time for a wait has run out. It is a function because faults move deadlines.
type Expired func() bool

// Never is an Expired that leaves it to the context to end a wait.
func Never() bool { return false }

// After returns an Expired that is true once the timeout has passed.
func After(timeout time.Duration) Expired {
	deadline := time.Now().Add(timeout)
	return func() bool { return time.Now().After(deadline) }
}

// Until polls the condition, and reports whether it came to hold. It gives up only after a poll that began after the
// deadline, so that a delay in the harness is never blamed on the subject. The pauses grow with the time waited.
func Until(ctx context.Context, expired Expired, condition func() (bool, error)) (bool, error) {
	start := time.Now()
	for {
		last := expired()
		held, err := condition()
		if ctx.Err() != nil {
			return false, context.Cause(ctx)
		}
		if held || err != nil || last {
			return held, err
		}
		if err := Sleep(ctx, min(max(time.Since(start)/4, shortestPause), threshold.LongestPollPause)); err != nil {
			return false, err
		}
	}
}

// Throughout reports whether the condition held at every poll for that long. The last poll is at the end of the span.
func Throughout(ctx context.Context, span time.Duration, condition func() (bool, error)) (bool, error) {
	end := time.Now().Add(span)
	for {
		left := time.Until(end)
		held, err := condition()
		if ctx.Err() != nil {
			return false, context.Cause(ctx)
		}
		if !held || err != nil || left <= 0 {
			return held && err == nil, err
		}
		if err := Sleep(ctx, min(left, span/2, threshold.LongestPollPause)); err != nil {
			return false, err
		}
	}
}

// Sleep waits for the span, or until ctx ends.
func Sleep(ctx context.Context, span time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(span):
		return nil
	}
}
