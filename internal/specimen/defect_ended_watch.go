package specimen

import (
	"context"
	"errors"
)

// endedWatchNotResumed retries after errors, but takes the clean end of a watch for the end of its job.
func endedWatchNotResumed(l *loop) {
	l.resume = func(l *loop, ctx context.Context, cause error) bool {
		return !errors.Is(cause, errEnded) && l.backOff(ctx, cause)
	}
}
