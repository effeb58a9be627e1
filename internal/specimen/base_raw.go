package specimen

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// raw follows the API server with list-and-watch loops over JSON, in place of informers.
// Each adjustment is applied to each loop before it starts.
func raw(adjustments ...func(*loop)) part {
	return func(c *controller) {
		start := func(ctx context.Context, group *sync.WaitGroup, l *loop) {
			for _, adjust := range adjustments {
				adjust(l)
			}
			group.Go(func() { l.run(ctx) })
		}
		c.followNamespaces = func() {
			namespaces := newLoop[corev1.Namespace](c, "namespaces", metav1.NamespaceAll, tenantSelector, c.namespaceHandler())
			start(c.ctx, &c.group, namespaces)
			if await(c.ctx, namespaces.filled) {
				close(c.listed)
			}
		}
		c.open = func(ctx context.Context, t *tenant) *view {
			inputs := newLoop[corev1.ConfigMap](c, "configmaps", t.name, echoLabel, t.handler(""))
			echoes := newLoop[corev1.Secret](c, "secrets", t.name, echoLabel, t.handler(echoSuffix))
			var group sync.WaitGroup
			start(ctx, &group, inputs)
			start(ctx, &group, echoes)
			return &view{
				inputs:  inputs.store,
				echoes:  echoes.store,
				filled:  []<-chan struct{}{inputs.filled, echoes.filled},
				release: group.Wait,
			}
		}
	}
}
