package objects

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubechurn/kubechurn/internal/harness/secret"
	"github.com/kubechurn/kubechurn/internal/harness/spec/merge"
)

// Merged returns the object as a merge patch leaves it.
func (p Placed) Merged(patch map[string]any) Placed {
	p.Content = merge.Apply(asStored(p.Content), p.storedPatch(patch))
	return p
}

// PatchTo returns the merge patch that turns the object into the other.
func (p Placed) PatchTo(other Placed) map[string]any {
	return merge.Diff(asStored(p.Content), asStored(other.Content))
}

// storedPatch is asStored for a patch of the object.
func (p Placed) storedPatch(patch map[string]any) map[string]any {
	return asStored(merge.With(patch, "apiVersion", p.Content["apiVersion"]))
}

// Edit sends a user's merge patch for the object, or a dry run of it. It returns an *UndoneError if a mutating webhook or
// policy reverted the change.
func (c *Client) Edit(ctx context.Context, p Placed, patch map[string]any, isDryRun bool) error {
	encoded, err := json.Marshal(p.storedPatch(patch))
	if err != nil {
		return err
	}
	options, edited := metav1.PatchOptions{FieldManager: fieldManager}, p.Merged(patch)
	if isDryRun {
		options.DryRun = []string{metav1.DryRunAll}
	}
	written, err := c.resource(p.Ref).Patch(ctx, p.Name, types.MergePatchType, encoded, options)
	if err != nil {
		return fmt.Errorf("patching %s: %w", p, secret.OfObject(p.Content).MaskError(secret.OfObject(edited.Content).MaskError(err)))
	}
	if field := revertedField(p.Content, edited.Content, written.Object); field != "" {
		return &UndoneError{Change: "the change of " + p.String(), Field: field}
	}
	if !isDryRun {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.contents[p.Ref] = edited.Content
	}
	return nil
}

// Admits reports whether a dry run of the object's creation succeeds.
func (c *Client) Admits(ctx context.Context, p Placed) (bool, error) {
	_, err := c.resource(p.Ref).Create(ctx, &unstructured.Unstructured{Object: p.Content}, metav1.CreateOptions{FieldManager: fieldManager, DryRun: []string{metav1.DryRunAll}})
	if IsRefusal(err) {
		return false, nil
	}
	return err == nil, err
}

// IsRefusal reports whether the error is an answer of the API server's.
func IsRefusal(err error) bool {
	_, isAnswer := errors.AsType[*apierrors.StatusError](err)
	return isAnswer
}

// Locate returns the collection of a resource, which is spelt as by kubectl, in a namespace.
func (c *Client) Locate(resource, namespace string) (Ref, error) {
	found, err := c.mapper.ResourceFor(schema.ParseGroupResource(resource).WithVersion(""))
	return Ref{Resource: found, Namespace: namespace}, err
}
