package historic

import (
	"context"
	"sync"

	"github.com/kubechurn/kubechurn/internal/controller/platform"
	"github.com/kubechurn/kubechurn/internal/controller/tenancy"
)

func resolverStale() Variant {
	return Variant{
		Name: "resolver-stale",
		Summary: "The router skipped any namespace that it could not newly insert into the shared resolver, " +
			"and removal left the name there, so a tenant that came back got no routes.",
		Apply: func(_ context.Context, plan *platform.Plan) {
			resolver := &writableResolver{}
			plan.Arrange = func(parts platform.Parts) []tenancy.Subscriber {
				parts.Routers = wrap(parts.Routers, func(part tenancy.Subscriber) tenancy.Subscriber {
					return dedupByResolver{part, resolver}
				})
				return parts.All()
			}
		},
	}
}

// writableResolver is the old process-wide set of tenants, which its users wrote to themselves.
type writableResolver struct{ names sync.Map }

func (r *writableResolver) insert(namespace string) (isNew bool) {
	_, known := r.names.LoadOrStore(namespace, true)
	return !known
}

// dedupByResolver inherits a Remove that drops the routes and knows nothing of the resolver.
type dedupByResolver struct {
	tenancy.Subscriber
	resolver *writableResolver
}

func (d dedupByResolver) Add(tenant tenancy.Tenant) error {
	if !d.resolver.insert(tenant.Name()) {
		return nil
	}
	err := d.Subscriber.Add(tenant)
	if err != nil {
		d.resolver.names.Delete(tenant.Name()) // Only removal forgets to do this, not a failed start.
	}
	return err
}
