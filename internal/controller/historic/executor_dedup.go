package historic

import (
	"context"

	"github.com/kubechurn/kubechurn/controller"
	"github.com/kubechurn/kubechurn/internal/controller/platform"
	"github.com/kubechurn/kubechurn/internal/controller/tenancy"
)

func executorDedup() Variant {
	return Variant{
		Name:     "executor-dedup",
		Severity: "critical",
		Summary: "The executors and builder watchers took a namespace in their lister maps as already registered, " +
			"and removal stopped the informers but never cleared the maps, so a tenant that came back was ignored.",
		Apply: func(_ context.Context, plan *platform.Plan) {
			dedup := func(part tenancy.Subscriber) tenancy.Subscriber { return &dedupByListers{Subscriber: part} }
			plan.Arrange = func(parts platform.Parts) []tenancy.Subscriber {
				parts.Executors, parts.Builders = wrap(parts.Executors, dedup), wrap(parts.Builders, dedup)
				return parts.All()
			}
		},
	}
}

// dedupByListers has no Remove of its own, which is the bug.
type dedupByListers struct {
	tenancy.Subscriber
	listers tenancy.Table[[]tenancy.Store]
}

func (d *dedupByListers) Add(tenant tenancy.Tenant) error {
	if d.listers.Get(tenant.Name()) != nil {
		return nil
	}
	recorder := &listerRecorder{Tenant: tenant}
	if err := d.Subscriber.Add(recorder); err != nil {
		return err
	}
	d.listers.Put(tenant.Name(), &recorder.listers)
	return nil
}

type listerRecorder struct {
	tenancy.Tenant
	listers []tenancy.Store
}

func (r *listerRecorder) Watch(resource controller.Resource, handler tenancy.Handler) tenancy.Store {
	lister := r.Tenant.Watch(resource, handler)
	r.listers = append(r.listers, lister)
	return lister
}
