package historic

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/kubechurn/kubechurn/internal/controller/api/v1"
	"github.com/kubechurn/kubechurn/internal/controller/apiclient"
	"github.com/kubechurn/kubechurn/internal/controller/backoff"
	"github.com/kubechurn/kubechurn/internal/controller/fscache"
	"github.com/kubechurn/kubechurn/internal/controller/platform"
	"github.com/kubechurn/kubechurn/internal/controller/workload"
)

const pollTimeout = 5 * time.Second

func staleFunctionCache() Variant {
	return Variant{
		Name: "stale-function-cache",
		Summary: "Entries left the function service cache only through the idle reaper, " +
			"which went on polling a removed tenant's namespace until they timed out.",
		Apply: func(_ context.Context, plan *platform.Plan) {
			plan.Cache = reaperOnlyCache{fscache.New(), plan.API}
		},
	}
}

// reaperOnlyCache hears of neither deleted functions nor removed tenants.
type reaperOnlyCache struct {
	*fscache.Cache
	api *apiclient.Client
}

func (reaperOnlyCache) DropFunction(string, string, v1.ExecutorType) {}

func (reaperOnlyCache) DropNamespace(string, v1.ExecutorType) {}

// Reap lists the functions of every namespace that has an entry, and skips the round if it cannot.
func (c reaperOnlyCache) Reap(ctx context.Context, interval, idleTimeout time.Duration, release func(fscache.Service)) {
	for backoff.Sleep(ctx, interval, nil) {
		reachable := true
		for _, namespace := range c.Namespaces() {
			reachable = c.poll(ctx, namespace) && reachable
		}
		if reachable {
			for _, service := range c.DropIdle(idleTimeout) {
				release(service)
			}
		}
	}
}

func (c reaperOnlyCache) poll(ctx context.Context, namespace string) bool {
	ctx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	_, err := c.api.In(namespace, workload.Functions.GroupVersionResource).ListWithContext(ctx, metav1.ListOptions{ResourceVersion: "0"})
	return err == nil
}
