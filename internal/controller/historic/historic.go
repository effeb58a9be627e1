// Package historic reconstructs bugs that a multi-tenant Fission fork once had. Each variant
// swaps one piece of the platform for its old mechanism, so that the real cause yields the symptom.
package historic

import (
	"context"

	"github.com/kubechurn/kubechurn/internal/controller/platform"
	"github.com/kubechurn/kubechurn/internal/controller/tenancy"
)

// Variant is the platform with one bug.
type Variant struct {
	Name string
	// Summary says in a sentence what was wrong.
	Summary string
	// Severity is the audit's rating, if it gave one.
	Severity string
	// NeedsRace is set if the bug shows reliably only in a race-detector build.
	NeedsRace bool
	// Apply changes the plan. ctx is the process's context.
	Apply func(ctx context.Context, plan *platform.Plan)
}

// Variants returns every variant.
func Variants() []Variant {
	return []Variant{
		executorDedup(), informerLeak(), staleRoutes(), resolverStale(), serialDispatch(),
		stuckFailed(), trackOnly(), staleFunctionCache(), unlockedMaps(),
	}
}

func wrap(parts []tenancy.Subscriber, with func(tenancy.Subscriber) tenancy.Subscriber) []tenancy.Subscriber {
	wrapped := make([]tenancy.Subscriber, len(parts))
	for i, part := range parts {
		wrapped[i] = with(part)
	}
	return wrapped
}
