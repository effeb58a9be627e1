package baseline

import (
	"context"
	"time"

	clientinformers "k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	runtimecache "sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/kubechurn/kubechurn/controller"
	"github.com/kubechurn/kubechurn/internal/controller/platform"
	"github.com/kubechurn/kubechurn/internal/controller/stock"
	"github.com/kubechurn/kubechurn/internal/controller/tenancy"
)

// factoryPerComponent gives each component an informer factory for each namespace, which its parts share.
func (p process) factoryPerComponent(parts platform.Parts) []tenancy.Subscriber {
	return []tenancy.Subscriber{
		stock.Group(platform.Executor, p.newFactory, parts.Executors...),
		stock.Group(platform.BuilderMgr, p.newFactory, parts.Builders...),
		stock.Group(platform.Router, p.newFactory, parts.Routers...),
	}
}

type factory struct {
	process
	namespace string
	shared    clientinformers.SharedInformerFactory
}

func (p process) newFactory(_ context.Context, namespace string) (stock.Informers, error) {
	// It needs no clientset: For builds each informer as generated code does, on the platform's client.
	shared := clientinformers.NewSharedInformerFactoryWithOptions(nil, 0, clientinformers.WithTransform(runtimecache.TransformStripManagedFields()))
	return factory{p, namespace, shared}, nil
}

func (f factory) For(_ context.Context, resource controller.Resource) (cache.SharedIndexInformer, error) {
	example, err := f.exampleOf(resource)
	if err != nil {
		return nil, err
	}
	return f.shared.InformerFor(example, func(_ kubernetes.Interface, resync time.Duration) cache.SharedIndexInformer {
		source := f.plan.API.In(f.namespace, resource.GroupVersionResource).Matching(resource.Selector)
		listWatch := &cache.ListWatch{ListWithContextFunc: source.ListWithContext, WatchFuncWithContext: source.WatchWithContext}
		return cache.NewSharedIndexInformer(listWatch, example, resync, cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc})
	}), nil
}

// WaitForCacheSync uses the factory's method, which does not poll, unlike the function of that name in package cache.
func (f factory) WaitForCacheSync(ctx context.Context) bool {
	f.shared.Start(ctx.Done())
	f.shared.WaitForCacheSync(ctx.Done())
	return ctx.Err() == nil
}
