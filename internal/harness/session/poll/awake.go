package poll

import (
	"context"
	"time"
)

// PassAwake lets time pass, and counts only the time in which this process got to run. It takes longer on a starved
// machine, and hardly advances while kubechurn is suspended.
func PassAwake(ctx context.Context, span time.Duration) error {
	for ; span > 0; span -= longestPause {
		if err := Pass(ctx, min(span, longestPause)); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}
