package specimen

import (
	"context"
	"errors"
)

// readNotRetried ends a loop whose list fails.
func readNotRetried(l *loop) {
	l.resume = func(l *loop, ctx context.Context, cause error) bool {
		return !errors.Is(cause, errList) && l.backOff(ctx, cause)
	}
}
