package specimen

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
)

// clusterWide shares one informer per resource, on which each tenant has a handler while it is a member.
func clusterWide(c *controller) { c.shareInformers() }

func (c *controller) shareInformers() (inputs cache.SharedIndexInformer) {
	factory := c.factory(metav1.NamespaceAll, echoLabel)
	inputs, echoes := factory.Core().V1().ConfigMaps().Informer(), factory.Core().V1().Secrets().Informer()
	c.background = append(c.background, func() { c.runFactory(factory) })
	c.open = func(_ context.Context, t *tenant) *view { return c.subscribe(t, inputs, echoes) }
	return inputs
}
