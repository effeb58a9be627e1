package specimen

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// updateFiltered heeds an input's update only if its generation has changed, which a ConfigMap's never does.
func updateFiltered(c *controller) {
	c.heeds = func(before, after any) bool {
		old, isUpdate := before.(*corev1.ConfigMap)
		return !isUpdate || after == nil || old.Generation != after.(*corev1.ConfigMap).Generation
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

// editNotRestored hears of an echo's deletion, and of no change to it.
func editNotRestored(c *controller) {
	c.heeds = func(before, after any) bool { return !isEcho(before) || after == nil }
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
