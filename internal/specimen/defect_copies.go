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
	k.add = func(ctx context.Context, name cache.ObjectName) error {
		if _, known := made.Load(name); known {
			return nil
		}
		err := k.createCopy(ctx, name)
		if err == nil {
			made.Store(name, true)
		}
		return err
	}
}

// olderCopiesKept takes a former tenant to have one copy, and is done once it has removed that.
func olderCopiesKept(k *copier) {
	var cleaned sync.Map
	k.remove = func(ctx context.Context, name cache.ObjectName) error {
		if ns := cached[corev1.Namespace](k.namespaces.GetStore(), "", name.Namespace); ns != nil && !isTenant(ns) {
			if first, _ := cleaned.LoadOrStore(name.Namespace, name.Name); first != name.Name {
				return nil
			}
		}
		return k.deleteCopy(ctx, name)
	}
}
