package specimen

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

const finalizer = "example.com/echo"

// finalizing puts a finalizer on each echo, and takes it off when the echo is deleted or its tenant has left.
func finalizing(c *controller) {
	c.useFinalizers(func(*corev1.Namespace) bool { return true })
}

// releaser watches the whole cluster, so that it also finds tenants that left while the process was down.
type releaser struct {
	*controller
	namespaces, echoes cache.SharedIndexInformer
	queue              workqueue.TypedRateLimitingInterface[cache.ObjectName]
	// minds says which namespaces the releaser looks after.
	minds func(*corev1.Namespace) bool
}

func (c *controller) useFinalizers(minds func(*corev1.Namespace) bool) {
	create := c.create
	c.create = func(ctx context.Context, echo *corev1.Secret) error {
		echo.Finalizers = []string{finalizer}
		return create(ctx, echo)
	}
	c.background = append(c.background, func() {
		factory := c.factory(metav1.NamespaceAll, "")
		r := &releaser{
			controller: c,
			namespaces: factory.Core().V1().Namespaces().Informer(),
			echoes:     factory.Core().V1().Secrets().Informer(),
			queue:      newQueue[cache.ObjectName](),
			minds:      minds,
		}
		c.addHandler(r.echoes, onChange(r.queue.Add))
		c.addHandler(r.namespaces, onChange(r.queueNamespace))
		c.group.Go(func() { c.runFactory(factory) })
		c.drainConcurrently(r.queue, r.release)
	})
}

func (r *releaser) queueNamespace(namespace cache.ObjectName) {
	echoes, _ := r.echoes.GetIndexer().ByIndex(cache.NamespaceIndex, namespace.Name)
	for _, echo := range echoes {
		r.queue.Add(cache.MetaObjectToName(echo.(*corev1.Secret)))
	}
}

func (r *releaser) release(name cache.ObjectName) error {
	ns := cached[corev1.Namespace](r.namespaces.GetStore(), "", name.Namespace)
	echo := cached[corev1.Secret](r.echoes.GetStore(), name.Namespace, name.Name)
	if ns == nil || echo == nil || !r.minds(ns) || !slices.Contains(echo.Finalizers, finalizer) {
		return nil
	}
	if isTenant(ns) && echo.DeletionTimestamp == nil {
		return nil
	}
	echo = echo.DeepCopy()
	echo.Finalizers = slices.DeleteFunc(echo.Finalizers, func(f string) bool { return f == finalizer })
	ctx, cancel := context.WithTimeout(r.ctx, syncTimeout)
	defer cancel()
	_, err := r.client.CoreV1().Secrets(echo.Namespace).Update(ctx, echo, metav1.UpdateOptions{})
	return ignoreNotFound(err)
}
