package specimen

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

// copier keeps a Secret in a tenant for each source that is meant for it, and none anywhere else. No Secret has an owner.
type copier struct {
	*controller
	// from is the namespace of the sources that all tenants share. Without one, each has its own.
	from                        string
	namespaces, sources, copies cache.SharedIndexInformer
	queue                       workqueue.TypedRateLimitingInterface[cache.ObjectName]

	awaitCaches func(context.Context) bool
	// keyOf says under which key a copy is queued, and handle does the work for one.
	keyOf  func(cache.ObjectName) cache.ObjectName
	handle func(cache.ObjectName) error
	// sourceOf returns nil unless the copy is due.
	sourceOf    func(cache.ObjectName) *corev1.ConfigMap
	add, remove func(context.Context, *corev1.Secret) error
}

// cleaning is copying with each tenant's own sources.
func cleaning(adjustments ...func(*copier)) part { return copyFrom(metav1.NamespaceAll, adjustments) }

// copying replaces the whole job. Each adjustment is applied before it starts.
func copying(adjustments ...func(*copier)) part {
	return copyFrom(metav1.NamespaceDefault, adjustments)
}

func copyFrom(namespace string, adjustments []func(*copier)) part {
	return func(c *controller) {
		c.followNamespaces = func() {
			all, own := c.factory(metav1.NamespaceAll, ""), c.factory(namespace, echoLabel+"=source")
			copies := c.factory(metav1.NamespaceAll, echoLabel+"=copy")
			k := &copier{
				controller: c, from: namespace, queue: newQueue[cache.ObjectName](), namespaces: all.Core().V1().Namespaces().Informer(),
				sources: own.Core().V1().ConfigMaps().Informer(), copies: copies.Core().V1().Secrets().Informer(),
				keyOf: func(name cache.ObjectName) cache.ObjectName { return name },
			}
			k.awaitCaches, k.handle, k.sourceOf, k.add, k.remove = k.cachesFill, k.reconcile, k.sourceForTenant, k.createEcho, k.deleteCopy
			k.isCached = k.hasCopy
			for _, adjust := range adjustments {
				adjust(k)
			}
			for _, factory := range []informers.SharedInformerFactory{all, own, copies} {
				c.group.Go(func() { c.runFactory(factory) })
			}
			k.run()
		}
	}
}

func (k *copier) cachesFill(ctx context.Context) bool {
	return cache.WaitFor(ctx, "", k.namespaces.HasSyncedChecker(), k.sources.HasSyncedChecker(), k.copies.HasSyncedChecker())
}

func (k *copier) run() {
	defer k.queue.ShutDown()
	if !k.awaitCaches(k.ctx) {
		return
	}
	enqueue := func(name cache.ObjectName) { k.queue.Add(k.keyOf(name)) }
	k.addHandler(k.copies, onChange(enqueue))
	k.addHandler(k.sources, onChange(func(source cache.ObjectName) {
		for _, namespace := range k.namespaces.GetStore().ListKeys() {
			enqueue(cache.NewObjectName(namespace, source.Name))
		}
	}))
	k.addHandler(k.namespaces, onChange(func(namespace cache.ObjectName) {
		for _, object := range append(k.sources.GetStore().List(), k.copies.GetStore().List()...) {
			enqueue(cache.NewObjectName(namespace.Name, object.(metav1.Object).GetName()))
		}
	}))
	close(k.listed)
	k.drainConcurrently(k.queue, k.handle)
}

func (k *copier) namespace(name string) *corev1.Namespace {
	return cached[corev1.Namespace](k.namespaces.GetStore(), "", name)
}

func (k *copier) source(name cache.ObjectName) *corev1.ConfigMap {
	return cached[corev1.ConfigMap](k.sources.GetStore(), cmp.Or(k.from, name.Namespace), name.Name)
}

func (k *copier) hasCopy(want *corev1.Secret) bool {
	return cached[corev1.Secret](k.copies.GetStore(), want.Namespace, want.Name) != nil
}

func (k *copier) sourceForTenant(name cache.ObjectName) *corev1.ConfigMap {
	if ns := k.namespace(name.Namespace); ns == nil || !isTenant(ns) {
		return nil
	}
	return k.source(name)
}

func (k *copier) reconcile(name cache.ObjectName) error {
	ctx, cancel := context.WithTimeout(k.ctx, syncTimeout)
	defer cancel()
	source, have := k.sourceOf(name), cached[corev1.Secret](k.copies.GetStore(), name.Namespace, name.Name)
	if have != nil && metav1.GetControllerOf(have) != nil {
		return nil // It is another's. Its deletion will queue the name again.
	}
	if source == nil {
		if have == nil {
			return nil
		}
		return k.remove(ctx, have)
	}
	want := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{
		Namespace: name.Namespace, Name: name.Name, Labels: map[string]string{echoLabel: "copy", textKey: source.Data[textKey]},
	}}
	switch {
	case have == nil:
		return k.add(ctx, want)
	case !hasLabelsOf(have, want):
		return k.updateEcho(ctx, have, want)
	}
	return nil
}

func (k *copier) deleteCopy(ctx context.Context, have *corev1.Secret) error {
	return ignoreNotFound(k.client.CoreV1().Secrets(have.Namespace).Delete(ctx, have.Name, *metav1.NewPreconditionDeleteOptions(string(have.UID))))
}
