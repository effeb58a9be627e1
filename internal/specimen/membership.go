package specimen

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"
)

const (
	tenantLabel    = "example.com/tenant"
	tenantSelector = tenantLabel + "=true"
)

func labelled(ns *corev1.Namespace) bool { return ns.Labels[tenantLabel] == "true" }

func isTenant(ns *corev1.Namespace) bool { return labelled(ns) && ns.DeletionTimestamp == nil }

// factory returns informers on the objects that match selector, in one namespace or all.
func (c *controller) factory(namespace, selector string) informers.SharedInformerFactory {
	return informers.NewSharedInformerFactoryWithOptions(c.client, 0,
		informers.WithNamespace(namespace),
		informers.WithTweakListOptions(func(options *metav1.ListOptions) { options.LabelSelector = selector }))
}

// runFactory runs a factory's informers until the process ends.
func (c *controller) runFactory(factory informers.SharedInformerFactory) {
	factory.StartWithContext(c.ctx)
	<-c.ctx.Done()
	factory.Shutdown()
}

func (c *controller) informOnNamespaces() {
	factory := c.factory(metav1.NamespaceAll, tenantSelector)
	registration, err := factory.Core().V1().Namespaces().Informer().AddEventHandler(c.namespaceHandler())
	if err != nil {
		c.stop(err)
		return
	}
	c.group.Go(func() { c.runFactory(factory) })
	if cache.WaitFor(c.ctx, "", registration.HasSyncedChecker()) {
		close(c.listed)
	}
}

func (c *controller) namespaceHandler() cache.ResourceEventHandler {
	return cache.ResourceEventHandlerFuncs{
		AddFunc:    func(obj any) { c.observe(obj.(*corev1.Namespace)) },
		UpdateFunc: func(_, obj any) { c.observe(obj.(*corev1.Namespace)) },
		DeleteFunc: c.forget,
	}
}

func (c *controller) reconcileMembership(ns *corev1.Namespace) {
	if t := c.tenant(ns.Name); t != nil {
		if isTenant(ns) && c.same(t, ns) {
			return
		}
		c.leave(t)
	}
	if isTenant(ns) {
		c.join(newTenant(c.ctx, ns))
	}
}

func (c *controller) endMembership(deleted any) {
	name, err := cache.DeletionHandlingObjectToName(deleted)
	if err != nil {
		c.log.Error("unexpected deletion", "error", err)
		return
	}
	if t := c.tenant(name.Name); t != nil {
		c.leave(t)
	}
}

func (c *controller) startTenant(t *tenant) {
	c.log.Info("tenant joined", "namespace", t.name)
	c.series.WithLabelValues(t.name).SetToCurrentTime()
	c.mu.Lock()
	c.tenants[t.name] = t
	c.mu.Unlock()
	c.group.Go(func() { c.serve(t) })
}

func (c *controller) stopTenant(t *tenant) {
	c.log.Info("tenant left", "namespace", t.name)
	c.mu.Lock()
	delete(c.tenants, t.name)
	c.mu.Unlock()
	t.cancel()
	c.dropSeries(t)
}

// tenant returns nil for a namespace that is not a member.
func (c *controller) tenant(name string) *tenant {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.tenants[name]
}

// awaitFirstTenants reports whether every tenant found at start had filled its view, or left, before ctx ended.
func (c *controller) awaitFirstTenants(ctx context.Context) bool {
	if !await(ctx, c.listed) {
		return false
	}
	c.mu.RLock()
	first := slices.Collect(maps.Values(c.tenants))
	c.mu.RUnlock()
	for _, t := range first {
		select {
		case <-t.synced:
		case <-t.ctx.Done():
		case <-ctx.Done():
			return false
		}
	}
	return true
}
