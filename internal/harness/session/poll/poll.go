// Package poll waits on observed conditions.
package poll

import (
	"context"
	"time"
)

const (
	shortestPause = 3 * time.Millisecond
	longestPause  = 200 * time.Millisecond
)

// Expired reports whether the time for a wait has run out. It is a function because faults move deadlines.
type Expired func() bool

// Never leaves it to the context to end a wait.
func Never() bool { return false }

// After expires that long from now.
func After(timeout time.Duration) Expired {
	deadline := time.Now().Add(timeout)
	return func() bool { return time.Now().After(deadline) }
}

// Until reports whether the condition came to hold. It gives up only after a look that began once the time had run out,
// so that a harness which was itself held up never blames the subject. Pauses grow with the time waited.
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
		if err := Sleep(ctx, min(max(time.Since(start)/4, shortestPause), longestPause)); err != nil {
			return false, err
		}
	}
}

// Throughout reports whether the condition held at every look for that long, the last of them at its end.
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
		if err := Sleep(ctx, min(left, span/2, longestPause)); err != nil {
			return false, err
		}
	}
}

// Sleep lets time pass, for a step that asks for just that.
func Sleep(ctx context.Context, span time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(span):
		return nil
	}
}
