package specimen

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	// echoLabel is on inputs and on echoes, so that it selects both.
	echoLabel  = "echo"
	echoSuffix = "-echo"
	// textKey is in an input's data, and among its result's labels.
	textKey = "text"
)

var errControlled = errors.New("another controls the Secret of that name")

func isInput(input *corev1.ConfigMap) bool {
	return input.Labels[echoLabel] == "input" && input.DeletionTimestamp == nil
}

func echoOf(input *corev1.ConfigMap) *corev1.Secret {
	data := map[string][]byte{}
	for key, value := range input.Data {
		data[key] = []byte(value)
	}
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       input.Namespace,
			Name:            input.Name + echoSuffix,
			Labels:          map[string]string{echoLabel: "output", textKey: input.Data[textKey]},
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(input, corev1.SchemeGroupVersion.WithKind("ConfigMap"))},
		},
		Data: data,
	}
}

func (c *controller) ensureEcho(ctx context.Context, t *tenant, input *corev1.ConfigMap) error {
	want := echoOf(input)
	have := cached[corev1.Secret](t.view.echoes, want.Namespace, want.Name)
	if have == nil {
		return c.create(ctx, want)
	}
	// The echo of an earlier input of this name is taken over, but not what another controls.
	if owner := metav1.GetControllerOf(have); owner != nil && (owner.Kind != "ConfigMap" || owner.Name != input.Name) {
		return errControlled
	}
	if metav1.IsControlledBy(have, input) && hasLabelsOf(have, want) && maps.EqualFunc(have.Data, want.Data, bytes.Equal) {
		return nil
	}
	return c.update(ctx, have, want)
}

// hasLabelsOf allows for labels that others have added.
func hasLabelsOf(have, want *corev1.Secret) bool {
	return maps.Equal(have.Labels, labels.Merge(have.Labels, want.Labels))
}

func (c *controller) updateEcho(ctx context.Context, have, want *corev1.Secret) error {
	have = have.DeepCopy()
	have.OwnerReferences, have.Labels, have.Data = want.OwnerReferences, labels.Merge(have.Labels, want.Labels), want.Data
	_, err := c.client.CoreV1().Secrets(have.Namespace).Update(ctx, have, metav1.UpdateOptions{})
	return err
}

// createEcho takes an existing echo for success if it soon shows in the cache, which then queues the input again. A Secret
// without the label never shows, and no event says when it goes, so that create must be retried.
func (c *controller) createEcho(ctx context.Context, echo *corev1.Secret) error {
	_, err := c.client.CoreV1().Secrets(echo.Namespace).Create(ctx, echo, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		isCached := func(context.Context) (bool, error) { return c.isCached(echo), nil }
		if wait.PollUntilContextTimeout(ctx, 5*time.Millisecond, time.Second, true, isCached) == nil {
			return nil
		}
	}
	return err
}

func (c *controller) isInTenantsView(echo *corev1.Secret) bool {
	t := c.tenant(echo.Namespace)
	return t != nil && closed(t.synced) && cached[corev1.Secret](t.view.echoes, echo.Namespace, echo.Name) != nil
}

func ignoreExists(err error) error {
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
