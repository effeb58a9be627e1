package objects

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubechurn/kubechurn/internal/harness/secret"
)

// Patch applies a merge patch to an object that exists.
func (c *Client) Patch(ctx context.Context, p Placed) error {
	return c.change(ctx, p, func() error {
		written, err := c.mergePatch(ctx, p.Ref, p.Content)
		if err == nil {
			_, err = c.writeStatus(ctx, p, written)
		}
		return err
	})
}

// Append is Patch, except that it adds the items of each list to the object's own, unless they are there.
func (c *Client) Append(ctx context.Context, p Placed) error {
	return c.editLists(ctx, p, func(have, items []any) []any {
		return append(have, slices.DeleteFunc(slices.Clone(items), func(item any) bool { return differ("", []any{item}, have) == nil })...)
	}, true)
}

// Remove takes the items of each list out of the object's own, and changes nothing else.
func (c *Client) Remove(ctx context.Context, p Placed) error {
	return c.editLists(ctx, p, func(have, items []any) []any {
		return slices.DeleteFunc(have, func(own any) bool {
			return slices.ContainsFunc(items, func(item any) bool { return differ("", item, own) == nil })
		})
	}, false)
}

func (c *Client) editLists(ctx context.Context, p Placed, edit func(have, items []any) []any, setsOtherFields bool) error {
	var patchFor func(given, current map[string]any) map[string]any
	patchFor = func(given, current map[string]any) map[string]any {
		patch := map[string]any{}
		for key, value := range given {
			switch value := value.(type) {
			case map[string]any:
				inner, _ := current[key].(map[string]any)
				patch[key] = patchFor(value, inner)
			case []any:
				have, _ := current[key].([]any)
				patch[key] = edit(have, value)
			default:
				if setsOtherFields {
					patch[key] = value
				}
			}
		}
		return patch
	}
	return c.change(ctx, p, func() error {
		// Tenants that join at the same time edit the same list. Each conflict means that another edit got through.
		for {
			current, err := c.resource(p.Ref).Get(ctx, p.Name, metav1.GetOptions{})
			if err != nil {
				return err
			}
			patch := unstructured.Unstructured{Object: patchFor(p.Content, current.Object)}
			patch.SetResourceVersion(current.GetResourceVersion())
			if _, err := c.mergePatch(ctx, p.Ref, patch.Object); !apierrors.IsConflict(err) {
				return err
			}
		}
	})
}

// change makes a write to an object that exists, and remembers it for the clean-up.
func (c *Client) change(ctx context.Context, p Placed, send func() error) error {
	c.originals.Keep(ctx, p.Ref)
	if err := send(); err != nil {
		return fmt.Errorf("patching %s: %w", p, secret.OfObject(p.Content).MaskError(err))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.written[p.Ref] = true
	delete(c.contents, p.Ref)
	return nil
}

func (c *Client) mergePatch(ctx context.Context, ref Ref, patch map[string]any, subresource ...string) (*unstructured.Unstructured, error) {
	encoded, err := json.Marshal(patch)
	if err != nil {
		return nil, err
	}
	return c.resource(ref).Patch(ctx, ref.Name, types.MergePatchType, encoded, metav1.PatchOptions{FieldManager: fieldManager}, subresource...)
}
