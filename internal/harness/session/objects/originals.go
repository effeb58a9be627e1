package objects

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/retry"
)

// Originals keeps a copy of each object that existed before a session, taken just before it is first changed, so that
// the clean-up can restore it.
type Originals struct {
	client *Client
	// revision is the cluster's revision at the start. An object with a later version is not an original.
	revision  uint64
	isIgnored func(Ref) bool
	// asStored picks a version in which an object can be restored once the subject has gone.
	asStored func(schema.GroupVersionResource) schema.GroupVersionResource

	mu sync.Mutex
	// kept maps an object to nil if it was looked up and is not an original.
	kept         map[Ref]*unstructured.Unstructured
	inAnyVersion map[Ref]bool
	err          error
}

// KeepOriginals starts keeping originals. The client calls Keep before its own writes, and the caller must do so before
// the subject's.
func (c *Client) KeepOriginals(ctx context.Context, isIgnored func(Ref) bool, asStored func(schema.GroupVersionResource) schema.GroupVersionResource) (*Originals, error) {
	revision, err := c.Revision(ctx)
	if err != nil {
		return nil, err
	}
	c.originals = &Originals{
		client: c, revision: revision, isIgnored: isIgnored, asStored: asStored,
		kept: map[Ref]*unstructured.Unstructured{}, inAnyVersion: map[Ref]bool{},
	}
	return c.originals, nil
}

// Revision returns the cluster's current revision.
func (c *Client) Revision(ctx context.Context) (uint64, error) {
	now, err := c.dynamic.Resource(namespaces).List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return 0, fmt.Errorf("reading the cluster's revision: %w", err)
	}
	return revisionOf(now), nil
}

// revisionOf parses a resourceVersion. That works because there is only one etcd, and each version is one of its
// revisions.
func revisionOf(o interface{ GetResourceVersion() string }) uint64 {
	revision, _ := strconv.ParseUint(o.GetResourceVersion(), 10, 64)
	return revision
}

// Keep saves the original of an object that is about to be changed or deleted. A ref without a name stands for a whole
// collection. Any error is returned later, by Restore.
func (o *Originals) Keep(ctx context.Context, ref Ref) {
	if o == nil || o.isIgnored(ref) {
		return
	}
	ref.Resource = o.asStored(ref.Resource)
	o.mu.Lock()
	defer o.mu.Unlock()
	if _, known := o.kept[ref]; known {
		return
	}
	found, err := o.client.Candidates(context.WithoutCancel(ctx), ref, nil)
	if apierrors.IsNotFound(err) || apierrors.IsMethodNotSupported(err) || apierrors.IsBadRequest(err) {
		// The caller's write names something that does not exist, and will be refused too.
		return
	}
	if o.err, o.kept[ref] = cmp.Or(o.err, err), nil; err != nil {
		return
	}
	for _, object := range found {
		if at := (Ref{ref.Resource, ref.Namespace, object.GetName()}); o.kept[at] == nil && revisionOf(&object) <= o.revision {
			o.kept[at], o.inAnyVersion[withoutVersion(at)] = &object, true
		}
	}
}

// Has reports whether the object is an original, in whichever API version.
func (o *Originals) Has(ref Ref) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.inAnyVersion[withoutVersion(ref)]
}

func withoutVersion(ref Ref) Ref {
	ref.Resource.Version = ""
	return ref
}

// Touched lists every object that Keep has looked up, whether or not it is an original.
func (o *Originals) Touched() []Ref {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Collect(maps.Keys(o.kept))
}

// refs lists the originals, the cluster-scoped ones first.
func (o *Originals) refs() []Ref {
	o.mu.Lock()
	defer o.mu.Unlock()
	var refs []Ref
	for ref, original := range o.kept {
		if original != nil {
			refs = append(refs, ref)
		}
	}
	slices.SortFunc(refs, func(a, b Ref) int { return cmp.Compare(a.Namespace, b.Namespace) })
	return refs
}

// TerminatingNamespaces names the original namespaces that are being deleted. They must be gone before they can be
// restored.
func (o *Originals) TerminatingNamespaces(ctx context.Context) (names []string, err error) {
	for _, ref := range o.refs() {
		if !ref.IsNamespace() {
			continue
		}
		namespace, err := o.client.Get(ctx, ref)
		if err != nil {
			return nil, err
		}
		if namespace != nil && namespace.GetDeletionTimestamp() != nil {
			names = append(names, ref.Name)
		}
	}
	return names, nil
}

// Restore puts the originals back, and reports whether any had changed. Call it once nothing else writes.
func (o *Originals) Restore(ctx context.Context) (changed bool, err error) {
	for _, ref := range o.refs() {
		original := o.kept[ref]
		current, err := o.client.Get(ctx, ref)
		if err != nil {
			return changed, err
		}
		if current != nil && current.GetResourceVersion() == original.GetResourceVersion() {
			continue
		}
		changed = true
		if err := retry.RetryOnConflict(retry.DefaultRetry, func() error { return o.client.restore(ctx, ref, original) }); err != nil {
			return changed, fmt.Errorf("restoring %s %s: %w", ref.Resource.Resource, ref.Name, err)
		}
	}
	return changed, o.err
}

func (c *Client) restore(ctx context.Context, ref Ref, original *unstructured.Unstructured) error {
	current, err := c.Get(ctx, ref)
	if err != nil {
		return err
	}
	wanted := original.DeepCopy()
	wanted.SetUID("")
	restored, err := (*unstructured.Unstructured)(nil), errGone
	if current != nil && current.GetDeletionTimestamp() == nil {
		wanted.SetResourceVersion(current.GetResourceVersion())
		restored, err = c.resource(ref).Update(ctx, wanted, metav1.UpdateOptions{})
	}
	if ref.IsCRD() && !errors.Is(err, errGone) {
		// A CRD is never re-created, since that would delete its objects. So a new version stays if objects were stored
		// in it.
		if apierrors.IsInvalid(err) {
			return nil
		}
		return err
	}
	// The update is invalid if an immutable field differs. Re-create the object then.
	if errors.Is(err, errGone) || apierrors.IsInvalid(err) {
		restored, err = c.recreate(ctx, ref, wanted)
	}
	if err != nil || ref.IsCRD() || reflect.DeepEqual(restored.Object["status"], original.Object["status"]) {
		return err
	}
	restored.Object["status"] = original.Object["status"]
	if _, err = c.resource(ref).UpdateStatus(ctx, restored, metav1.UpdateOptions{}); apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

var errGone = errors.New("the object is gone, or going")

func (c *Client) recreate(ctx context.Context, ref Ref, wanted *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if err := c.Destroy(ctx, ref); err != nil {
		return nil, err
	}
	wanted.SetResourceVersion("")
	// The API server may have re-created the object already, as it does with its own roles and Services.
	if _, err := c.Create(ctx, Placed{Ref: ref, Content: wanted.Object}); err != nil && !apierrors.IsAlreadyExists(err) {
		return nil, err
	}
	return c.resource(ref).Get(ctx, ref.Name, metav1.GetOptions{})
}
