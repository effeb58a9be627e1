package fakes

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/transport"

	"github.com/kubechurn/kubechurn/internal/purge"
)

// namespaceControllerUser is the real controller's account, which webhooks and policies often exempt by name.
const namespaceControllerUser = "system:serviceaccount:kube-system:namespace-controller"

var errClaimed = errors.New("the other stage is at work on the namespace")

// namespaceController empties deleted namespaces in two stages. The first deletes what the graph shows, and so costs
// nothing for empty kinds. The second takes one census for all namespaces that look empty, and finalizes those that are.
type namespaceController struct {
	client   typedcorev1.NamespaceInterface
	contents metadata.Interface
	catalog  *catalog
	graph    *graph
	store    cache.Store
	// etcd is nil where it cannot be reached.
	etcd *etcd

	toPurge  queue[string]
	toVerify queue[string]
	// claimed has the namespaces that a stage is at work on. A deletecollection takes no precondition, so a namespace
	// must not be finalized, and then made anew, while one is on its way.
	claimed sync.Map
	// discarding has those that Discard is at work on.
	discarding sync.Map
}

func startNamespaceController(run *runner, config *rest.Config, admin *http.Client, kinds *catalog, storage *etcd) (*namespaceController, error) {
	own := &http.Client{Transport: transport.NewImpersonatingRoundTripper(transport.ImpersonationConfig{UserName: namespaceControllerUser}, admin.Transport)}
	core, err := typedcorev1.NewForConfigAndClient(config, own)
	if err != nil {
		return nil, err
	}
	contents, err := metadata.NewForConfigAndClient(config, own)
	if err != nil {
		return nil, err
	}
	c := &namespaceController{
		client: core.Namespaces(), contents: contents, catalog: kinds, graph: kinds.graph, etcd: storage,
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
	return c, nil
}

func (c *namespaceController) cached(name string) *corev1.Namespace {
	item, _, _ := c.store.GetByKey(name)
	ns, _ := item.(*corev1.Namespace)
	return ns
}

// terminating reports whether the namespace is on its way out, so that the other fakes leave its objects alone.
func (c *namespaceController) terminating(name string) bool {
	_, isDiscarded := c.discarding.Load(name)
	ns := c.cached(name)
	return isDiscarded || ns != nil && ns.DeletionTimestamp != nil
}

// awaitsPurge returns the namespace if it is deleted and not yet finalized.
func (c *namespaceController) awaitsPurge(name string) *corev1.Namespace {
	if ns := c.cached(name); ns != nil && isUnfinalized(ns) {
		return ns
	}
	return nil
}

func isUnfinalized(ns *corev1.Namespace) bool {
	return ns.DeletionTimestamp != nil && slices.Contains(ns.Spec.Finalizers, corev1.FinalizerKubernetes)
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
	if !slices.ContainsFunc(next(contents), (*object).needsRequest) {
		return c.reportHeld(ctx, ns, contents, nil)
	}
	if _, isTaken := c.claimed.LoadOrStore(name, true); isTaken {
		return errClaimed
	}
	defer c.claimed.Delete(name)
	// The cached namespace may be an earlier one of this name. Read after the contents, the live one settles whose they are.
	live, err := c.client.Get(ctx, name, metav1.GetOptions{})
	switch {
	case ignoreNotFound(err) != nil, err == nil && live.DeletionTimestamp == nil:
		return err
	case err != nil || !isUnfinalized(live):
		// These are creates that were admitted before the namespace's deletion, and stored after the census.
		return inParallel(workers, next(contents), func(o *object) error { return o.deleteAtOnce(ctx) })
	case metav1.HasAnnotation(live.ObjectMeta, purge.Deferred):
		return nil
	}
	return c.deleteContents(ctx, live, contents)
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
	found, censusErr := c.census(ctx, names)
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

// census returns all that the namespaces hold. They are nearly always empty, which etcd can show with one request.
func (c *namespaceController) census(ctx context.Context, names []string) ([]*object, error) {
	if c.etcd != nil {
		if keys, err := c.etcd.keysOf(ctx, names); err != nil || !slices.ContainsFunc(keys, func(k storedKey) bool { return !k.isNamespace() }) {
			return nil, err
		}
	}
	return c.catalog.census(ctx, names...)
}

// conclude finalizes the namespace if the census found it empty, and otherwise deletes what the graph had missed.
func (c *namespaceController) conclude(ctx context.Context, ns *corev1.Namespace, census []*object) (finalized bool) {
	if _, isTaken := c.claimed.LoadOrStore(ns.Name, true); isTaken {
		return false
	}
	defer c.claimed.Delete(ns.Name)
	contents := slices.DeleteFunc(slices.Clone(census), func(o *object) bool { return o.Namespace != ns.Name })
	if len(contents) > 0 {
		if live, err := c.client.Get(ctx, ns.Name, metav1.GetOptions{}); err == nil && live.UID == ns.UID && isUnfinalized(live) {
			_ = c.deleteContents(ctx, live, contents)
		}
		return false
	}
	if latest := c.cached(ns.Name); latest != nil && latest.UID == ns.UID {
		ns = latest
	}
	// The real controller goes on if the conditions are refused.
	if reported, err := c.report(ctx, ns, nil, nil); err == nil {
		ns = reported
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
