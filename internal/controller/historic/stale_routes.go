package historic

import (
	"context"

	"github.com/kubechurn/kubechurn/internal/controller/platform"
	"github.com/kubechurn/kubechurn/internal/controller/tenancy"
)

func staleRoutes() Variant {
	return Variant{
		Name:     "stale-routes",
		Severity: "medium",
		Summary:  "The router kept a removed tenant's triggers and never rebuilt its table, so their routes went on answering.",
		Apply: func(_ context.Context, plan *platform.Plan) {
			plan.Arrange = func(parts platform.Parts) []tenancy.Subscriber {
				parts.Routers = wrap(parts.Routers, func(part tenancy.Subscriber) tenancy.Subscriber { return addOnlyRouter{part} })
				return parts.All()
			}
		},
	}
}

type addOnlyRouter struct{ tenancy.Subscriber }

// Remove trusts that stopping the informers is enough. But a stopped informer sends no deletions.
func (addOnlyRouter) Remove(string) {}
