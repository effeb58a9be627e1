package historic

import (
	"context"
	"math"
	"time"

	"github.com/kubechurn/kubechurn/internal/controller/platform"
)

func stuckFailed() Variant {
	return Variant{
		Name:    "stuck-failed",
		Summary: "Nothing retried a tenant whose caches had failed to sync, so a passing API error left it Failed for good.",
		Apply: func(_ context.Context, plan *platform.Plan) {
			const never = time.Duration(math.MaxInt64)
			plan.Lifecycle.RetryDelay, plan.Lifecycle.SweepInterval = never, never
		},
	}
}
