package specimen

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

// copier keeps a Secret in every tenant for each source, and none anywhere else.
type copier struct {
	*controller
	namespaces, sources, copies cache.SharedIndexInformer
	queue                       workqueue.TypedRateLimitingInterface[cache.ObjectName]
	add, remove                 func(context.Context, cache.ObjectName) error
}

// copying replaces the whole job. Each adjustment is applied before it starts.
func copying(adjustments ...func(*copier)) part {
	return func(c *controller) {
		c.followNamespaces = func() {
			all, own := c.factory(metav1.NamespaceAll, ""), c.factory(metav1.NamespaceDefault, echoLabel+"=source")
			copies := c.factory(metav1.NamespaceAll, echoLabel+"=copy")
			k := &copier{
				controller: c, queue: newQueue[cache.ObjectName](), namespaces: all.Core().V1().Namespaces().Informer(),
				sources: own.Core().V1().ConfigMaps().Informer(), copies: copies.Core().V1().Secrets().Informer(),
			}
			k.add, k.remove = k.createCopy, k.deleteCopy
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

func (k *copier) run() {
	defer k.queue.ShutDown()
	if !cache.WaitFor(k.ctx, "", k.namespaces.HasSyncedChecker(), k.sources.HasSyncedChecker(), k.copies.HasSyncedChecker()) {
		return
	}
	k.addHandler(k.copies, onChange(k.queue.Add))
	k.addHandler(k.sources, onChange(func(source cache.ObjectName) {
		for _, namespace := range k.namespaces.GetStore().ListKeys() {
			k.queue.Add(cache.NewObjectName(namespace, source.Name))
		}
	}))
	k.addHandler(k.namespaces, onChange(func(namespace cache.ObjectName) {
		for _, object := range append(k.sources.GetStore().List(), k.copies.GetStore().List()...) {
			k.queue.Add(cache.NewObjectName(namespace.Name, object.(metav1.Object).GetName()))
		}
	}))
	close(k.listed)
	k.drainConcurrently(k.queue, k.reconcile)
}

func (k *copier) reconcile(name cache.ObjectName) error {
	ns := cached[corev1.Namespace](k.namespaces.GetStore(), "", name.Namespace)
	isDue := ns != nil && isTenant(ns) && cached[corev1.ConfigMap](k.sources.GetStore(), metav1.NamespaceDefault, name.Name) != nil
	ctx, cancel := context.WithTimeout(k.ctx, syncTimeout)
	defer cancel()
	switch exists := cached[corev1.Secret](k.copies.GetStore(), name.Namespace, name.Name) != nil; {
	case isDue && !exists:
		return k.add(ctx, name)
	case !isDue && exists:
		return k.remove(ctx, name)
	}
	return nil
}

func (k *copier) createCopy(ctx context.Context, name cache.ObjectName) error {
	return k.createEcho(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{
		Namespace: name.Namespace, Name: name.Name, Labels: map[string]string{echoLabel: "copy"},
	}})
}

func (k *copier) deleteCopy(ctx context.Context, name cache.ObjectName) error {
	return ignoreNotFound(k.client.CoreV1().Secrets(name.Namespace).Delete(ctx, name.Name, metav1.DeleteOptions{}))
}
