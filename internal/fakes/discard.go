package fakes

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
)

const discardPoll = 5 * time.Millisecond

// Discard removes namespaces and all that they hold straight from etcd, whatever their finalizers, and returns when
// the API server's caches have followed. No real cluster does so, so it is only for when no controller is watching.
// It needs Options.EtcdURL.
//
// Besides the requests, it saves a hidden cost: for 30 s after a namespace is deleted through the API, admission reads
// any namespace of that name from etcd at each write.
func (f *Fakes) Discard(ctx context.Context, names ...string) error {
	c := f.namespaces
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	for _, name := range names {
		if err := wait.PollUntilContextCancel(ctx, discardPoll, true, func(context.Context) (bool, error) {
			_, isTaken := c.claimed.LoadOrStore(name, true)
			return !isTaken, nil
		}); err != nil {
			return err
		}
		c.discarding.Store(name, true)
		defer c.claimed.Delete(name)
		defer c.discarding.Delete(name)
	}
	for {
		if err := c.deleteServices(ctx, names); err != nil {
			return err
		}
		keys, err := c.etcd.keysOf(ctx, names)
		hasEnded := func() bool { return !c.isAnyCached(names) }
		switch {
		case err != nil:
			return err
		case len(keys) == 0 && !c.isAnyCached(names):
			return f.discardVolumes(ctx, names)
		case !slices.ContainsFunc(keys, storedKey.isService):
			// The Namespaces go first. Admission then refuses whatever kube-controller-manager would put back.
			if slices.ContainsFunc(names, c.exists) {
				keys = slices.DeleteFunc(keys, func(k storedKey) bool { return !k.isNamespace() })
				hasEnded = func() bool { return !slices.ContainsFunc(names, c.exists) }
			}
			if err := c.etcd.delete(ctx, keys); err != nil {
				return err
			}
		}
		// An object that is stored meanwhile stays cached, so this wait is short, and the next round takes that object.
		_ = wait.PollUntilContextTimeout(ctx, discardPoll, 20*discardPoll, false, func(context.Context) (bool, error) { return hasEnded(), nil })
	}
}

func (c *namespaceController) exists(name string) bool { return c.cached(name) != nil }

func (c *namespaceController) isAnyCached(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return c.exists(name) || len(c.graph.inNamespace(name)) > 0 })
}

// discardVolumes removes the fake volumes of the namespaces' claims, whatever their reclaim policy.
func (f *Fakes) discardVolumes(ctx context.Context, names []string) error {
	var keys []storedKey
	for _, item := range f.kubelet.storage.volumes.List() {
		if v := item.(*corev1.PersistentVolume); isFake(v) && v.Spec.ClaimRef != nil && slices.Contains(names, v.Spec.ClaimRef.Namespace) {
			keys = append(keys, storedKey{key: keyPrefix + "persistentvolumes/" + v.Name})
		}
	}
	return f.namespaces.etcd.delete(ctx, keys)
}

// deleteServices goes through the API server, which then frees their ClusterIPs and node ports.
func (c *namespaceController) deleteServices(ctx context.Context, names []string) error {
	var services []*object
	for _, name := range names {
		services = append(services, slices.DeleteFunc(c.graph.inNamespace(name), func(o *object) bool {
			return o.kind.resource.GroupResource() != corev1.Resource("services")
		})...)
	}
	return inParallel(workers, services, func(o *object) error {
		client := o.kind.client.Namespace(o.Namespace)
		if len(o.Finalizers) > 0 {
			if _, err := client.Patch(ctx, o.Name, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{}); err != nil {
				return ignoreNotFound(err)
			}
		}
		return ignoreNotFound(client.Delete(ctx, o.Name, inBackground))
	})
}
