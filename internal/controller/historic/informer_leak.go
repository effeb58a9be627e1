package historic

import (
	"context"

	"k8s.io/client-go/tools/cache"

	"github.com/kubechurn/kubechurn/controller"
	"github.com/kubechurn/kubechurn/internal/controller/apiclient"
	"github.com/kubechurn/kubechurn/internal/controller/platform"
	"github.com/kubechurn/kubechurn/internal/controller/stock"
	"github.com/kubechurn/kubechurn/internal/controller/tenancy"
)

func informerLeak() Variant {
	return Variant{
		Name:     "informer-leak",
		Severity: "high",
		Summary: "Each time a namespace was added, the executors started fresh informers on the process's context, " +
			"so removal neither stopped them nor waited for them.",
		Apply: func(ctx context.Context, plan *platform.Plan) {
			open := func(_ context.Context, namespace string) (stock.Informers, error) {
				return leakyInformers{ctx, plan.API, namespace, map[controller.Resource]cache.SharedIndexInformer{}}, nil
			}
			plan.Arrange = func(parts platform.Parts) []tenancy.Subscriber {
				parts.Executors = wrap(parts.Executors, func(part tenancy.Subscriber) tenancy.Subscriber {
					return stock.Group(part.Name(), open, part)
				})
				return parts.All()
			}
		},
	}
}

// leakyInformers is one executor's informers on one namespace.
type leakyInformers struct {
	process   context.Context
	api       *apiclient.Client
	namespace string
	running   map[controller.Resource]cache.SharedIndexInformer
}

func (l leakyInformers) For(_ context.Context, resource controller.Resource) (cache.SharedIndexInformer, error) {
	if l.running[resource] == nil {
		source := l.api.In(l.namespace, resource.GroupVersionResource).Matching(resource.Selector)
		listWatch := &cache.ListWatch{ListWithContextFunc: source.ListWithContext, WatchFuncWithContext: source.WatchWithContext}
		informer := cache.NewSharedIndexInformer(listWatch, nil, 0, nil)
		go informer.RunWithContext(l.process) // The bug: this should be the tenant's context.
		l.running[resource] = informer
	}
	return l.running[resource], nil
}

func (l leakyInformers) WaitForCacheSync(ctx context.Context) bool {
	var synced []cache.DoneChecker
	for _, informer := range l.running {
		synced = append(synced, informer.HasSyncedChecker())
	}
	return cache.WaitFor(ctx, "", synced...)
}
