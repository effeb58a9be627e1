package specimen

import (
	"context"
)

// expiredWatchNotResumed reads 410 Gone as "the collection is gone", and stops where it should list again.
func expiredWatchNotResumed(l *loop) {
	l.resume = func(l *loop, ctx context.Context, cause error) bool {
		return !expired(cause) && l.backOff(ctx, cause)
	}
}
