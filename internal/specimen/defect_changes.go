package specimen

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// updateFiltered heeds an input's update only if its generation has changed, which a ConfigMap's never does. Of an echo
// it hears only the deletion: any other event, such as a relist brings, would carry out the change by chance.
func updateFiltered(c *controller) {
	c.heeds = heedsInputUpdates(func(old, updated *corev1.ConfigMap) bool { return old.Generation != updated.Generation })
}

// heedsInputUpdates heeds every deletion, a new input, and those of an input's updates that matter.
func heedsInputUpdates(matters func(old, updated *corev1.ConfigMap) bool) func(before, after any) bool {
	return func(before, after any) bool {
		if after == nil {
			return true
		}
		updated, isConfigMap := after.(*corev1.ConfigMap)
		return isConfigMap && (before == nil || matters(before.(*corev1.ConfigMap), updated))
	}
}

// trustsEchoesAtStart takes an echo that an earlier process made for up to date, until the input changes again.
func trustsEchoesAtStart(c *controller) {
	var firstSeen, made sync.Map
	ensure := c.sync
	c.sync = func(ctx context.Context, t *tenant, input *corev1.ConfigMap) error {
		version, _ := firstSeen.LoadOrStore(input.UID, input.ResourceVersion)
		if cached[corev1.Secret](t.view.echoes, t.name, input.Name+echoSuffix) == nil {
			made.Store(input.UID, true)
		}
		if _, isOurs := made.Load(input.UID); !isOurs && version == input.ResourceVersion {
			return nil
		}
		return ensure(ctx, t, input)
	}
}

// editNotRestored hears of an echo's deletion, and of no change to it. It passes over an input that a relist shows
// unchanged, which would restore the echo by chance.
func editNotRestored(c *controller) {
	c.heeds = heedsInputUpdates(func(old, updated *corev1.ConfigMap) bool { return old.ResourceVersion != updated.ResourceVersion })
}

// dropsAfterRetries gives up on an input after five failures.
func dropsAfterRetries(c *controller) {
	c.retry = func(t *tenant, name string, _ error) {
		if t.queue.NumRequeues(name) < 5 {
			t.queue.AddRateLimited(name)
		}
	}
}

// conflictDropped retries everything but a conflict.
func conflictDropped(c *controller) {
	retry := c.retry
	c.retry = func(t *tenant, name string, err error) {
		if !apierrors.IsConflict(err) {
			retry(t, name, err)
		}
	}
}
