package specimen

import (
	"context"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
)

// notRepairing never looks at an echo again unless its input changes. Having no event for one, it must retry a create
// that shows its cache to be behind.
func notRepairing(c *controller) {
	c.heeds = func(before, after any) bool { return !isEcho(before) && !isEcho(after) }
	c.create = func(ctx context.Context, echo *corev1.Secret) error {
		_, err := c.client.CoreV1().Secrets(echo.Namespace).Create(ctx, echo, metav1.CreateOptions{})
		return err
	}
}

func isEcho(obj any) bool {
	if tombstone, ok := obj.(cache.DeletedFinalStateUnknown); ok {
		obj = tombstone.Obj
	}
	_, isSecret := obj.(*corev1.Secret)
	return isSecret
}

// replacing treats echoes as immutable.
func replacing(c *controller) {
	c.update = func(ctx context.Context, have, want *corev1.Secret) error {
		if err := c.client.CoreV1().Secrets(have.Namespace).Delete(ctx, have.Name, metav1.DeleteOptions{}); ignoreNotFound(err) != nil {
			return err
		}
		return c.create(ctx, want)
	}
}

// selective passes over the updates that change no label and no data.
func selective(c *controller) {
	gist := func(obj any) []any {
		if input, ok := obj.(*corev1.ConfigMap); ok {
			return []any{input.UID, input.Labels, input.Data}
		}
		return []any{obj.(*corev1.Secret).UID, obj.(*corev1.Secret).Labels}
	}
	c.heeds = func(before, after any) bool {
		return before == nil || after == nil || !reflect.DeepEqual(gist(before), gist(after))
	}
}

// awaitsConflictsEvent does not retry a conflict, since the write that caused it will queue the input again.
func awaitsConflictsEvent(c *controller) {
	update := c.update
	c.update = func(ctx context.Context, have, want *corev1.Secret) error {
		if err := update(ctx, have, want); !apierrors.IsConflict(err) {
			return err
		}
		return nil
	}
}
