package poll

import (
	"context"
	"time"
)

// SleepAwake lets time pass, and counts only the time in which this process got to run. It takes longer on a starved
// machine, and hardly advances while kubechurn is suspended.
func SleepAwake(ctx context.Context, span time.Duration) error {
	for ; span > 0; span -= longestPause {
		if err := Sleep(ctx, min(span, longestPause)); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}
