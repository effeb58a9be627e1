package objects

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubechurn/kubechurn/internal/harness/secret"
)

// Miss says why no object matches a pattern.
type Miss struct {
	// Saw describes what was found, for a message.
	Saw string
	// Field is the path of the first field that differs. It is empty unless the pattern names an object that exists.
	Field string
}

// Find returns an object that has all the fields of want, or else says why there is none.
func (c *Client) Find(ctx context.Context, want Placed) (found *unstructured.Unstructured, miss Miss, err error) {
	candidates, err := c.candidates(ctx, want.Ref)
	miss.Saw = "no such object"
	for _, candidate := range candidates {
		d := differ("", want.Content, candidate.Object)
		if d == nil {
			return &candidate, Miss{Saw: "it"}, nil
		}
		miss = Miss{Saw: d.describe(candidate.GetKind() == "Secret"), Field: d.path}
		if want.Name == "" {
			miss = Miss{Saw: fmt.Sprintf("%d of that kind, the last with %s", len(candidates), miss.Saw)}
		}
	}
	return nil, miss, err
}

// candidates returns the object or, for a ref without a name, the collection.
func (c *Client) candidates(ctx context.Context, ref Ref) ([]unstructured.Unstructured, error) {
	if ref.Name == "" {
		return c.List(ctx, ref)
	}
	found, err := c.Get(ctx, ref)
	if found == nil {
		return nil, err
	}
	return []unstructured.Unstructured{*found}, nil
}

// difference is the first field in which an object differs from a pattern.
type difference struct {
	path      string
	want, got any
}

func (d *difference) describe(ofSecret bool) string {
	_, wantsMap := d.want.(map[string]any)
	_, wantsList := d.want.([]any)
	switch {
	case d.got == nil:
		return "no " + d.path
	case wantsList:
		return "no matching element in " + d.path
	case ofSecret || wantsMap:
		return "another value in " + d.path
	}
	return fmt.Sprintf("%s: %.80q in place of %.80q", d.path, secret.Mask(fmt.Sprint(d.got)), secret.Mask(fmt.Sprint(d.want)))
}

// differ returns nil if want is a subset of got. Each element of a wanted list must match some element that is there.
func differ(path string, want, got any) *difference {
	switch want := want.(type) {
	case map[string]any:
		fields, isMap := got.(map[string]any)
		if !isMap {
			return &difference{path, want, got}
		}
		for _, key := range slices.Sorted(maps.Keys(want)) {
			if d := differ(joinPath(path, key), want[key], fields[key]); d != nil {
				return d
			}
		}
	case []any:
		elements, _ := got.([]any)
		for _, element := range want {
			if !slices.ContainsFunc(elements, func(e any) bool { return differ(path, element, e) == nil }) {
				return &difference{path, want, got}
			}
		}
	default:
		// Text is compared, since a variable always expands to a string.
		if (want == nil) != (got == nil) || fmt.Sprint(want) != fmt.Sprint(got) {
			return &difference{path, want, got}
		}
	}
	return nil
}

func joinPath(path, key string) string {
	if path == "" {
		return key
	}
	return path + "." + key
}
