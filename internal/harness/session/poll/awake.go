package poll

import (
	"context"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/threshold"
)

// SleepAwake is like Sleep, but counts only the time in which this process could run. It takes longer on an overloaded
// machine, and hardly advances while kubechurn is suspended.
func SleepAwake(ctx context.Context, span time.Duration) error {
	for ; span > 0; span -= threshold.LongestPollPause {
		if err := Sleep(ctx, min(span, threshold.LongestPollPause)); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}
