package specimen

import (
	"context"
	"errors"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
)

// neverCleansUp leaves every copy where it is.
func neverCleansUp(k *copier) {
	k.remove = func(context.Context, *corev1.Secret) error { return nil }
}

// missedWhileDown removes only the copies that this process has known to be due.
func missedWhileDown(k *copier) {
	var due sync.Map
	k.sourceOf = func(name cache.ObjectName) *corev1.ConfigMap {
		source := k.sourceForTenant(name)
		if source != nil {
			due.Store(name, true)
		}
		return source
	}
	k.remove = func(ctx context.Context, have *corev1.Secret) error {
		if _, wasDue := due.Load(cache.MetaObjectToName(have)); !wasDue {
			return nil
		}
		return k.deleteCopy(ctx, have)
	}
}

// failedCleanUpDone only logs a delete that fails, and never tries one twice.
func failedCleanUpDone(k *copier) {
	var tried sync.Map
	k.remove = func(ctx context.Context, have *corev1.Secret) error {
		if _, again := tried.LoadOrStore(have.UID, true); !again {
			k.log.Info("copy removed", "error", k.deleteCopy(ctx, have))
		}
		return nil
	}
}

// deletesByName sets no precondition, so that an old view of a copy takes its successor.
func deletesByName(k *copier) {
	k.remove = func(ctx context.Context, have *corev1.Secret) error {
		return ignoreNotFound(k.client.CoreV1().Secrets(have.Namespace).Delete(ctx, have.Name, metav1.DeleteOptions{}))
	}
}

// namesakesRemoved finds what to remove by its name alone.
func namesakesRemoved(k *copier) {
	k.remove = func(ctx context.Context, have *corev1.Secret) (err error) {
		for _, other := range k.copies.GetStore().List() {
			if namesake := other.(*corev1.Secret); namesake.Name == have.Name {
				err = errors.Join(err, k.deleteCopy(ctx, namesake))
			}
		}
		return err
	}
}

// sweepsBeforeSync goes ahead when its caches are slow to fill, and takes what they lack for gone.
func sweepsBeforeSync(k *copier) {
	k.awaitCaches = func(ctx context.Context) bool {
		ctx, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
		defer cancel()
		return k.cachesFill(ctx) || k.ctx.Err() == nil
	}
}

// cleansUpOnExit takes its own end for that of every tenant.
func cleansUpOnExit(k *copier) {
	k.group.Go(func() {
		<-k.ctx.Done()
		for _, have := range k.copies.GetStore().List() {
			k.log.Info("copy removed", "error", k.deleteCopy(context.WithoutCancel(k.ctx), have.(*corev1.Secret)))
		}
	})
}
