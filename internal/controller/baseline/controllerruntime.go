package baseline

import (
	"context"
	"reflect"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"
	runtimecache "sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	runtimelog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/kubechurn/kubechurn/controller"
	"github.com/kubechurn/kubechurn/internal/controller/platform"
	"github.com/kubechurn/kubechurn/internal/controller/stock"
	"github.com/kubechurn/kubechurn/internal/controller/tenancy"
	"github.com/kubechurn/kubechurn/internal/controller/workload"
)

// cachePerNamespace gives each namespace one cache, which all parts share.
func (p process) cachePerNamespace(parts platform.Parts) []tenancy.Subscriber {
	runtimelog.SetLogger(logr.FromSlogHandler(p.plan.Lifecycle.Logger.Handler()))
	return []tenancy.Subscriber{stock.Group("platform", p.newCache, parts.All()...)}
}

type namespaceCache struct {
	process
	shared runtimecache.Cache
	// built maps a type to its informer, whose store the parts read without the copy that the cache's reader makes.
	built sync.Map
}

func (p process) newCache(ctx context.Context, namespace string) (stock.Informers, error) {
	selectors, err := p.selectors()
	if err != nil {
		return nil, err
	}
	c := &namespaceCache{process: p}
	config, httpClient := p.plan.API.Connection()
	c.shared, err = runtimecache.New(config, runtimecache.Options{
		HTTPClient: httpClient, Scheme: p.plan.Lifecycle.Scheme, Mapper: p.mapper,
		DefaultNamespaces: map[string]runtimecache.Config{namespace: {}}, ByObject: selectors,
		DefaultTransform: runtimecache.TransformStripManagedFields(), SyncPeriod: new(time.Duration), NewInformer: c.newInformer,
	})
	if err != nil {
		return nil, err
	}
	// Removal does not wait for Start, which a reflector in its back-off can hold up. It fails only if called twice.
	go func() { _ = c.shared.Start(ctx) }()
	return c, nil
}

func (p process) selectors() (map[client.Object]runtimecache.ByObject, error) {
	byObject := map[client.Object]runtimecache.ByObject{}
	for _, resource := range []controller.Resource{workload.Deployments, workload.Services, workload.Pods} {
		example, err := p.exampleOf(resource)
		if err != nil {
			return nil, err
		}
		selector, err := labels.Parse(resource.Selector)
		if err != nil {
			return nil, err
		}
		byObject[example] = runtimecache.ByObject{Label: selector}
	}
	return byObject, nil
}

func (c *namespaceCache) newInformer(source cache.ListerWatcher, example runtime.Object, resync time.Duration, indexers cache.Indexers) cache.SharedIndexInformer {
	informer := cache.NewSharedIndexInformer(source, example, resync, indexers)
	c.built.Store(reflect.TypeOf(example), informer)
	return informer
}

func (c *namespaceCache) For(ctx context.Context, resource controller.Resource) (cache.SharedIndexInformer, error) {
	example, err := c.exampleOf(resource)
	if err != nil {
		return nil, err
	}
	if _, err := c.shared.GetInformer(ctx, example, runtimecache.BlockUntilSynced(false)); err != nil {
		return nil, err
	}
	informer, _ := c.built.Load(reflect.TypeOf(example))
	return informer.(cache.SharedIndexInformer), nil
}

func (c *namespaceCache) WaitForCacheSync(ctx context.Context) bool {
	return c.shared.WaitForCacheSync(ctx)
}
