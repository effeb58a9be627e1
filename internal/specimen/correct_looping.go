package specimen

import (
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

// looping goes through all the namespaces for each source, and past those that fail.
func looping(k *copier) { k.loop(slices.Sort, func(error) bool { return false }) }

// briskly retries ten times a second.
func briskly(k *copier) {
	const pause = 100 * time.Millisecond
	k.queue.ShutDown()
	k.queue = workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[cache.ObjectName](pause, pause))
}

// loop learns that a namespace is Terminating from the server's refusal.
func (k *copier) loop(order func([]string), stopsAt func(error) bool) {
	k.keyOf = func(name cache.ObjectName) cache.ObjectName { return cache.NewObjectName("", name.Name) }
	k.sourceOf = func(name cache.ObjectName) *corev1.ConfigMap {
		if ns := k.namespace(name.Namespace); ns == nil || !labelled(ns) {
			return nil
		}
		return k.source(name)
	}
	k.handle = func(source cache.ObjectName) (failures error) {
		namespaces := k.namespaces.GetStore().ListKeys()
		order(namespaces)
		for _, namespace := range namespaces {
			err := k.reconcile(cache.NewObjectName(namespace, source.Name))
			if !isTerminating(err) {
				failures = errors.Join(failures, err)
			}
			if err != nil && stopsAt(err) {
				break
			}
		}
		return failures
	}
}

func isTerminating(err error) bool {
	return apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause)
}
