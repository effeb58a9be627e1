// Package objects writes and reads arbitrary objects on the harness's own connection, which no fault reaches.
package objects

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/kubechurn/kubechurn/internal/harness/secret"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/spec/that"
)

const (
	fieldManager = "kubechurn"
	// admissionLag is the longest that the API server's admission cache may still hold a deleted namespace after one of
	// the same name is created.
	admissionLag = 10 * time.Second
)

// Ref locates an object.
type Ref struct {
	Resource        schema.GroupVersionResource
	Namespace, Name string
}

var namespaces = schema.GroupVersionResource{Version: "v1", Resource: "namespaces"}

// NamespaceRef locates a namespace.
func NamespaceRef(name string) Ref { return Ref{Resource: namespaces, Name: name} }

// IsNamespace reports whether the object is a Namespace.
func (r Ref) IsNamespace() bool { return r.Resource == namespaces }

// DeletedWith names the namespace whose deletion takes the object: the one that it is or is in, or "".
func (r Ref) DeletedWith() string {
	if r.IsNamespace() {
		return r.Name
	}
	return r.Namespace
}

// IsSameObject reports whether both locate one object, in whichever API version.
func (r Ref) IsSameObject(other Ref) bool { return withoutVersion(r) == withoutVersion(other) }

// IsCRD reports whether the object is a CustomResourceDefinition.
func (r Ref) IsCRD() bool { return r.Resource.Resource == "customresourcedefinitions" }

// Placed is an object whose resource and namespace have been resolved.
type Placed struct {
	Ref
	Content map[string]any
	// That is what else must be true of an object that a pattern matches. It may be nil.
	That *that.Expression
}

// String names the object for a message.
func (p Placed) String() string {
	text := strings.TrimSpace(fmt.Sprintf("%v %s", p.Content["kind"], p.Name))
	if p.That != nil {
		text += " such that " + strings.Join(strings.Fields(p.That.Text), " ")
	}
	return text
}

// Client remembers what it wrote, so that a scenario can leave a clean cluster.
type Client struct {
	dynamic dynamic.Interface
	mapper  meta.RESTMapper
	// originals is nil until KeepOriginals is called.
	originals *Originals

	mu      sync.Mutex
	written map[Ref]bool
	// contents holds what the client last wrote to each object, until it deletes that object.
	contents map[Ref]map[string]any
}

// NewClient returns a client that has written nothing.
func NewClient(client dynamic.Interface, mapper meta.RESTMapper) *Client {
	return &Client{dynamic: client, mapper: mapper, written: map[Ref]bool{}, contents: map[Ref]map[string]any{}}
}

// Place resolves an object's resource, and puts a namespaced object in the namespace unless it names another. It
// modifies content, and the result refers to it.
func (c *Client) Place(content map[string]any, namespace string) (Placed, error) {
	object := unstructured.Unstructured{Object: content}
	kind := object.GroupVersionKind()
	mapping, err := c.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if meta.IsNoMatchError(err) {
		return Placed{}, fmt.Errorf("the API server knows no kind %s in %s: is its CRD listed under crds?", kind.Kind, kind.GroupVersion())
	}
	if err != nil {
		return Placed{}, err
	}
	switch {
	case mapping.Scope.Name() != meta.RESTScopeNameNamespace:
		object.SetNamespace("")
	case object.GetNamespace() == "" && namespace == "":
		return Placed{}, fmt.Errorf("%s %s needs metadata.namespace", kind.Kind, object.GetName())
	case object.GetNamespace() == "":
		object.SetNamespace(namespace)
	}
	// Refuse a name that cannot be part of a URL. No request could delete such an object in the clean-up.
	for _, name := range []string{object.GetNamespace(), object.GetName()} {
		if problems := rest.IsValidPathSegmentName(name); len(problems) > 0 {
			return Placed{}, fmt.Errorf("%s %s: the name %q %s", kind.Kind, object.GetName(), name, problems[0])
		}
	}
	return Placed{Ref: Ref{mapping.Resource, object.GetNamespace(), object.GetName()}, Content: object.Object}, nil
}

func (c *Client) resource(ref Ref) dynamic.ResourceInterface {
	return c.dynamic.Resource(ref.Resource).Namespace(ref.Namespace)
}

// Apply creates or updates the object, with its status if it has one, and returns where it is. It returns an
// *UndoneError if a mutating webhook or policy reverted the change.
func (c *Client) Apply(ctx context.Context, p Placed) (Ref, error) {
	if p.Name == "" {
		return c.Create(ctx, p)
	}
	c.originals.Keep(ctx, p.Ref)
	object := &unstructured.Unstructured{Object: p.Content}
	return c.write(ctx, p, func() (*unstructured.Unstructured, error) {
		return c.resource(p.Ref).Apply(ctx, p.Name, object, metav1.ApplyOptions{FieldManager: fieldManager, Force: true})
	})
}

// Create is Apply for an object that is known to be new, and costs the API server less.
func (c *Client) Create(ctx context.Context, p Placed) (Ref, error) {
	return c.write(ctx, p, func() (*unstructured.Unstructured, error) {
		return c.resource(p.Ref).Create(ctx, &unstructured.Unstructured{Object: p.Content}, metav1.CreateOptions{FieldManager: fieldManager})
	})
}

// write sends a write and remembers it. It retries while the API server says that the namespace is terminating, which
// its admission cache may still believe of a namespace that was just re-created.
func (c *Client) write(ctx context.Context, p Placed, send func() (*unstructured.Unstructured, error)) (Ref, error) {
	var refusal error
	var written *unstructured.Unstructured
	_, err := poll.Until(ctx, poll.After(admissionLag), func() (bool, error) {
		if written, refusal = send(); refusal == nil {
			p.Name = written.GetName()
			written, refusal = c.writeStatus(ctx, p, written)
		}
		return !apierrors.HasStatusCause(refusal, corev1.NamespaceTerminatingCause), nil
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	if p.Name != "" {
		c.written[p.Ref] = true
	}
	if err = errors.Join(err, refusal); err != nil {
		return Ref{}, fmt.Errorf("applying %s: %w", p, secret.OfObject(p.Content).MaskError(err))
	}
	if field := revertedField(c.contents[p.Ref], p.Content, written.Object); field != "" {
		return Ref{}, &UndoneError{Change: "the update of " + p.String(), Field: field}
	}
	c.contents[p.Ref] = p.Content
	return p.Ref, nil
}

// writeStatus follows a write whose status was dropped, as it is for a resource with a status subresource.
func (c *Client) writeStatus(ctx context.Context, p Placed, written *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	status, _ := p.Content["status"].(map[string]any)
	if len(status) == 0 || differ("", status, written.Object["status"]) == nil {
		return written, nil
	}
	patched, err := c.mergePatch(ctx, p.Ref, map[string]any{"status": status}, "status")
	if apierrors.IsNotFound(err) {
		return written, nil
	}
	return patched, err
}

// Get returns the object, or nil if there is none.
func (c *Client) Get(ctx context.Context, ref Ref) (*unstructured.Unstructured, error) {
	object, err := c.resource(ref).Get(ctx, ref.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return object, err
}

// List returns the objects of ref's resource in its namespace.
func (c *Client) List(ctx context.Context, ref Ref) ([]unstructured.Unstructured, error) {
	return c.list(ctx, ref, nil)
}

func (c *Client) list(ctx context.Context, ref Ref, among labels.Set) ([]unstructured.Unstructured, error) {
	list, err := c.resource(ref).List(ctx, metav1.ListOptions{LabelSelector: among.String()})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

// Delete asks for the object's deletion. A missing object is no error.
func (c *Client) Delete(ctx context.Context, ref Ref) error {
	c.originals.Keep(ctx, ref)
	c.mu.Lock()
	delete(c.contents, ref)
	c.mu.Unlock()
	background := metav1.DeletePropagationBackground
	if err := c.resource(ref).Delete(ctx, ref.Name, metav1.DeleteOptions{PropagationPolicy: &background}); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}

// Destroy deletes the object whatever finalizers it has.
func (c *Client) Destroy(ctx context.Context, ref Ref) error {
	if err := c.Delete(ctx, ref); err != nil {
		if apierrors.IsMethodNotSupported(err) {
			return nil
		}
		return err
	}
	_, err := c.resource(ref).Patch(ctx, ref.Name, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// Written returns every object that the client has applied.
func (c *Client) Written() []Ref {
	c.mu.Lock()
	defer c.mu.Unlock()
	refs := make([]Ref, 0, len(c.written))
	for ref := range c.written {
		refs = append(refs, ref)
	}
	return refs
}
