package specimen

import (
	"context"
	"errors"
)

// reconnectMultiplies answers the end of a tenant's watch twice: it starts a replacement, and also carries on.
func reconnectMultiplies(l *loop) {
	if l.namespace == "" {
		return
	}
	l.resume = func(l *loop, ctx context.Context, cause error) bool {
		if errors.Is(cause, errEnded) {
			replacement := *l
			replacement.resume = (*loop).backOff
			go replacement.run(ctx)
		}
		return l.backOff(ctx, cause)
	}
}
