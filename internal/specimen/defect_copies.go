package specimen

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/cache"
)

// copiedOnce remembers by name which copies it has made, and never makes one again.
func copiedOnce(k *copier) {
	var made sync.Map
	k.add = func(ctx context.Context, want *corev1.Secret) error {
		if _, known := made.Load(cache.MetaObjectToName(want)); known {
			return nil
		}
		err := k.createEcho(ctx, want)
		if err == nil {
			made.Store(cache.MetaObjectToName(want), true)
		}
		return err
	}
}

// olderCopiesKept takes a former tenant to have one copy, and is done once it has removed that.
func olderCopiesKept(k *copier) {
	var cleaned sync.Map
	k.remove = func(ctx context.Context, have *corev1.Secret) error {
		if ns := k.namespace(have.Namespace); ns != nil && !isTenant(ns) {
			if first, _ := cleaned.LoadOrStore(have.Namespace, have.Name); first != have.Name {
				return nil
			}
		}
		return k.deleteCopy(ctx, have)
	}
}

// formerTenantGetsCopies cleans up after a leave, but goes on sending a former tenant whatever is new to members.
func formerTenantGetsCopies(k *copier) {
	var served, sent sync.Map
	k.sourceOf = func(name cache.ObjectName) *corev1.ConfigMap {
		if source := k.sourceForTenant(name); source != nil {
			served.Store(name.Namespace, true)
			sent.Store(name, true)
			return source
		}
		_, wasTenant := served.Load(name.Namespace)
		if _, isOld := sent.Load(name); isOld || !wasTenant || k.namespace(name.Namespace) == nil || isTenant(k.namespace(name.Namespace)) {
			return nil
		}
		for _, namespace := range k.namespaces.GetStore().ListKeys() {
			if source := k.sourceForTenant(cache.NewObjectName(namespace, name.Name)); source != nil {
				return source
			}
		}
		return nil
	}
}
