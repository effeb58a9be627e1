package objects

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/kubechurn/kubechurn/internal/harness/secret"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
)

// BumpVersion gives an object a new resourceVersion by the smallest real write: it changes only its managed fields.
func (c *Client) BumpVersion(ctx context.Context, ref Ref) (version string, err error) {
	c.originals.Keep(ctx, ref)
	err = retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		object, err := c.resource(ref).Get(ctx, ref.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		const manager = fieldManager + "-conflict"
		others := slices.DeleteFunc(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == manager })
		object.SetManagedFields(append(others, metav1.ManagedFieldsEntry{
			Manager: manager, Operation: metav1.ManagedFieldsOperationUpdate, APIVersion: object.GetAPIVersion(), FieldsType: "FieldsV1",
			FieldsV1: metav1.NewFieldsV1(fmt.Sprintf(`{"f:metadata":{"f:annotations":{"f:after-%s":{}}}}`, object.GetResourceVersion())),
		}))
		if object, err = c.resource(ref).Update(ctx, object, metav1.UpdateOptions{}); err == nil {
			version = object.GetResourceVersion()
		}
		return err
	})
	return version, err
}

// Modify reads an object, has it changed and writes it back, until no other write comes between. It returns the outcome,
// or nil if there is no such object.
func (c *Client) Modify(ctx context.Context, ref Ref, change func(*unstructured.Unstructured)) (*unstructured.Unstructured, error) {
	for {
		object, err := c.Get(ctx, ref)
		if object == nil {
			return nil, err
		}
		changed := object.DeepCopy()
		if change(changed); reflect.DeepEqual(changed, object) {
			return object, nil
		}
		object, err = c.resource(ref).Update(ctx, changed, metav1.UpdateOptions{FieldManager: fieldManager + "-other"})
		if !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
			return object, secret.OfObject(changed.Object).MaskError(err)
		}
	}
}

// Watch follows the objects of ref's resource in its namespace, beginning with those that are there.
func (c *Client) Watch(ctx context.Context, ref Ref) (watch.Interface, error) {
	return c.resource(ref).Watch(ctx, metav1.ListOptions{})
}

// Replace edits an object by replacing text with other, in the string fields whose value is the same as in the pattern.
func (c *Client) Replace(ctx context.Context, ref Ref, pattern map[string]any, text, other string) error {
	c.originals.Keep(ctx, ref)
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		object, err := c.resource(ref).Get(ctx, ref.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		wanted := object.DeepCopy()
		replaceIn(wanted.Object, pattern, text, other)
		wanted.SetName(ref.Name)
		wanted.SetNamespace(ref.Namespace)
		stored, err := c.resource(ref).Update(ctx, wanted, metav1.UpdateOptions{})
		if err == nil && !reflect.DeepEqual(stored.Object["status"], wanted.Object["status"]) {
			stored.Object["status"] = wanted.Object["status"]
			stored, err = c.resource(ref).UpdateStatus(ctx, stored, metav1.UpdateOptions{})
		}
		if err != nil {
			return err
		}
		if field := revertedField(object.Object, wanted.Object, stored.Object); field != "" {
			return &UndoneError{Change: fmt.Sprintf("the edit of %s %s", ref.Resource.Resource, ref.Name), Field: field}
		}
		return nil
	})
}

func replaceIn(value, pattern any, text, other string) any {
	switch value := value.(type) {
	case map[string]any:
		wanted, _ := pattern.(map[string]any)
		for key, field := range value {
			value[key] = replaceIn(field, wanted[key], text, other)
		}
	case []any:
		wanted, _ := pattern.([]any)
		for i := range value {
			for _, element := range wanted {
				value[i] = replaceIn(value[i], element, text, other)
			}
		}
	case string:
		if value == pattern {
			return strings.ReplaceAll(value, text, other)
		}
	}
	return value
}
