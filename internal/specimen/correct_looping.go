package specimen

import (
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/cache"
)

// looping goes through all the namespaces for each source, and past those that fail.
func looping(k *copier) { k.loop(slices.Sort, func(error) bool { return false }) }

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
