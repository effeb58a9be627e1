package objects

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

// IsGarbage reports whether the garbage collector is bound to delete the object: each of its owners is gone, or garbage too.
func (c *Client) IsGarbage(ctx context.Context, object *unstructured.Unstructured) (bool, error) {
	return c.isGarbage(ctx, object, map[types.UID]bool{})
}

func (c *Client) isGarbage(ctx context.Context, object *unstructured.Unstructured, dependents map[types.UID]bool) (bool, error) {
	owners := object.GetOwnerReferences()
	if len(owners) == 0 || dependents[object.GetUID()] {
		return false, nil
	}
	dependents[object.GetUID()] = true
	defer delete(dependents, object.GetUID())
	for _, ref := range owners {
		placed, err := c.Place(map[string]any{"apiVersion": ref.APIVersion, "kind": ref.Kind, "metadata": map[string]any{"name": ref.Name}}, object.GetNamespace())
		if err != nil {
			return false, nil //nolint:nilerr // a reference that cannot be resolved is never collected
		}
		owner, err := c.Get(ctx, placed.Ref)
		if err != nil {
			return false, err
		}
		if owner == nil || owner.GetUID() != ref.UID {
			continue
		}
		if isGarbage, err := c.isGarbage(ctx, owner, dependents); !isGarbage {
			return false, err
		}
	}
	return true, nil
}
