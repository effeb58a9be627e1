package fakes

import (
	"cmp"
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/kubechurn/kubechurn/internal/purge"
)

// namespaceController empties deleted namespaces in two stages. The first deletes what the graph shows, and so costs
// nothing for empty kinds or while finalizers hold. The second takes one census for all namespaces that look empty,
// and finalizes those that are.
type namespaceController struct {
	client  typedcorev1.NamespaceInterface
	catalog *catalog
	graph   *graph
	store   cache.Store

	toPurge  queue[string]
	toVerify queue[string]
}

func startNamespaceController(run *runner, client kubernetes.Interface, kinds *catalog, objects *graph) *namespaceController {
	c := &namespaceController{
		client: client.CoreV1().Namespaces(), catalog: kinds, graph: objects,
		toPurge: newQueue[string](run), toVerify: newQueue[string](run),
	}
	var informer cache.Controller
	c.store, informer = newInformer(c.client, &corev1.Namespace{}, func(before, after *corev1.Namespace) {
		if after == nil || after.DeletionTimestamp != nil {
			c.toPurge.Add(cmp.Or(after, before).Name)
		}
	})
	run.inform(informer)
	work(run, c.toPurge, c.purge)
	run.tasks.Go(func() {
		for c.verifyBatch(run.ctx) {
		}
	})
	return c
}

func (c *namespaceController) cached(name string) *corev1.Namespace {
	item, _, _ := c.store.GetByKey(name)
	ns, _ := item.(*corev1.Namespace)
	return ns
}

func (c *namespaceController) terminating(name string) bool {
	ns := c.cached(name)
	return ns != nil && ns.DeletionTimestamp != nil
}

// awaitsPurge returns the namespace if it is deleted and not yet finalized.
func (c *namespaceController) awaitsPurge(name string) *corev1.Namespace {
	if ns := c.cached(name); ns != nil && ns.DeletionTimestamp != nil && slices.Contains(ns.Spec.Finalizers, corev1.FinalizerKubernetes) {
		return ns
	}
	return nil
}

func (c *namespaceController) observe(before, after *object) {
	if name := cmp.Or(after, before).Namespace; name != "" && (c.cached(name) == nil || c.terminating(name)) {
		c.toPurge.Add(name)
	}
}

func (c *namespaceController) purge(ctx context.Context, name string) error {
	contents := c.graph.inNamespace(name)
	ns := c.awaitsPurge(name)
	if ns != nil && metav1.HasAnnotation(ns.ObjectMeta, purge.Deferred) {
		return nil
	}
	if len(contents) == 0 {
		if ns != nil {
			c.toVerify.Add(name)
		}
		return nil
	}
	if cached := c.cached(name); cached != nil && cached.DeletionTimestamp == nil {
		return nil
	}
	// The cached namespace may be an earlier one of this name. Read after the contents, the live one settles whose they are.
	if slices.ContainsFunc(contents, func(o *object) bool { return !o.purged.Load() }) {
		live, err := c.client.Get(ctx, name, metav1.GetOptions{})
		if ignoreNotFound(err) != nil || err == nil && live.DeletionTimestamp == nil {
			return err
		}
	}
	// With the namespace already finalized, these are creates that were admitted before its deletion and stored after the census.
	return c.deleteContents(ctx, ns, contents)
}

// deleteContents reports on ns, unless that is nil, what finalizers hold back.
func (c *namespaceController) deleteContents(ctx context.Context, ns *corev1.Namespace, contents []*object) error {
	// Pods go first, so that none outlives a policy that guards it.
	if pods := slices.DeleteFunc(slices.Clone(contents), isNotPod); len(pods) > 0 {
		contents = pods
	}
	err := inParallel(workers, contents, func(o *object) error { return purgeObject(ctx, o) })
	unsettled := slices.ContainsFunc(contents, func(o *object) bool { return o.DeletionTimestamp == nil || len(o.Finalizers) == 0 })
	if ns == nil || unsettled && err == nil {
		return err // the deletions' events bring the namespace back
	}
	_, reportErr := c.report(ctx, ns, contents, err)
	return errors.Join(err, reportErr)
}

func isNotPod(o *object) bool { return o.kind.resource.GroupResource() != corev1.Resource("pods") }

func purgeObject(ctx context.Context, o *object) error {
	if o.purged.Load() {
		return nil
	}
	err := o.kind.client.Namespace(o.Namespace).Delete(ctx, o.Name, metav1.DeleteOptions{
		Preconditions:      &metav1.Preconditions{UID: &o.UID},
		PropagationPolicy:  new(metav1.DeletePropagationBackground),
		GracePeriodSeconds: new(int64(0)), // no node will confirm that a Pod has stopped
	})
	if ignoreNotFound(err) != nil && !apierrors.IsConflict(err) {
		return err
	}
	o.purged.Store(true)
	return nil
}

// verifyBatch takes one census for all queued namespaces. It returns false when the fakes stop.
func (c *namespaceController) verifyBatch(ctx context.Context) bool {
	var batch []*corev1.Namespace
	var names []string
	for first := true; first || c.toVerify.Len() > 0; first = false {
		name, closed := c.toVerify.Get()
		if closed {
			return false
		}
		defer c.toVerify.Done(name)
		if ns := c.awaitsPurge(name); ns != nil && len(c.graph.inNamespace(name)) == 0 {
			batch, names = append(batch, ns), append(names, name)
		} else {
			c.toVerify.Forget(name) // gone, or back with the first stage
		}
	}
	if len(batch) == 0 {
		return true
	}
	found, censusErr := c.catalog.census(ctx, names...)
	_ = inParallel(workers, batch, func(ns *corev1.Namespace) error {
		if censusErr != nil {
			_, _ = c.report(ctx, ns, nil, censusErr)
		} else if c.conclude(ctx, ns, found) {
			c.toVerify.Forget(ns.Name)
			return nil
		}
		c.toVerify.AddRateLimited(ns.Name)
		return nil
	})
	return ctx.Err() == nil
}

// conclude finalizes the namespace if the census found it empty, and otherwise deletes what the graph had missed.
func (c *namespaceController) conclude(ctx context.Context, ns *corev1.Namespace, census []*object) (finalized bool) {
	contents := slices.DeleteFunc(slices.Clone(census), func(o *object) bool { return o.Namespace != ns.Name })
	if len(contents) > 0 {
		if live, err := c.client.Get(ctx, ns.Name, metav1.GetOptions{}); err == nil && live.UID == ns.UID {
			_ = c.deleteContents(ctx, live, contents)
		}
		return false
	}
	if latest := c.cached(ns.Name); latest != nil && latest.UID == ns.UID {
		ns = latest
	}
	if len(ns.Spec.Finalizers) > 1 || len(ns.Finalizers) > 0 { // it stays, so its conditions will be read
		var err error
		if ns, err = c.report(ctx, ns, nil, nil); err != nil {
			return false
		}
	}
	ns = ns.DeepCopy()
	ns.Spec.Finalizers = slices.DeleteFunc(ns.Spec.Finalizers, func(f corev1.FinalizerName) bool { return f == corev1.FinalizerKubernetes })
	_, err := c.client.Finalize(ctx, ns, metav1.UpdateOptions{})
	return ignoreNotFound(err) == nil
}

// report writes the conditions if they have changed, and returns the namespace as it then is.
func (c *namespaceController) report(ctx context.Context, ns *corev1.Namespace, remaining []*object, failure error) (*corev1.Namespace, error) {
	ns = ns.DeepCopy()
	if !setConditions(&ns.Status, deletionConditions(remaining, failure)) {
		return ns, nil
	}
	return c.client.UpdateStatus(ctx, ns, metav1.UpdateOptions{})
}
