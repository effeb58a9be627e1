package objects

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubechurn/kubechurn/internal/harness/secret"
)

// Miss says why no object matches a pattern.
type Miss struct {
	// Saw describes what was found, for a message.
	Saw string
	// Field is the path of the first field that differs. It is empty unless the pattern names an object that exists.
	Field string
	// IsMistaken means that the expression mixes types, so that it could be true of no such object.
	IsMistaken bool
}

// Find returns an object that has all the fields of want, or else says why there is none. For a pattern without a name
// it looks only among the objects that the selector picks, which may be nil.
func (c *Client) Find(ctx context.Context, want Placed, among labels.Set) (found *unstructured.Unstructured, miss Miss, err error) {
	candidates, err := c.Candidates(ctx, want.Ref, among)
	// One that is being deleted is found only if no other matches.
	slices.SortStableFunc(candidates, func(a, b unstructured.Unstructured) int { return cmp.Compare(deletionRank(a), deletionRank(b)) })
	for _, candidate := range candidates {
		if differ("", want.Content, candidate.Object) != nil {
			continue
		}
		if miss = whyFalse(want.That, &candidate); miss.Saw == "" {
			return &candidate, Miss{Saw: "it"}, nil
		}
	}
	switch {
	case miss.Saw != "":
		return nil, miss, err
	case len(candidates) == 0 && want.Name == "" && len(among) > 0:
		return nil, Miss{Saw: "none with the labels " + among.String()}, err
	case len(candidates) == 0:
		return nil, Miss{Saw: "no such object"}, err
	}
	nearest := slices.MaxFunc(candidates, func(a, b unstructured.Unstructured) int {
		return likeness(want.Content, a.Object) - likeness(want.Content, b.Object)
	})
	d := differ("", want.Content, nearest.Object)
	saw := d.describe(nearest.GetKind() == "Secret")
	if want.Name == "" {
		return nil, Miss{Saw: fmt.Sprintf("%d of that kind, of which %s is nearest, with %s", len(candidates), nearest.GetName(), saw)}, err
	}
	return nil, Miss{Saw: saw, Field: d.path}, err
}

func deletionRank(o unstructured.Unstructured) int {
	if o.GetDeletionTimestamp() != nil {
		return 1
	}
	return 0
}

// NoResult is an annotation on what the harness makes to look like a result of the subject's.
const NoResult = "kubechurn.io/no-result"

// IsNoResult reports whether the object has that annotation.
func IsNoResult(object *unstructured.Unstructured) bool {
	return object.GetAnnotations()[NoResult] != ""
}

// Candidates returns the object that ref names, if it exists. Without a name, it returns all that have those labels.
// It passes over those that are marked as no result.
func (c *Client) Candidates(ctx context.Context, ref Ref, among labels.Set) ([]unstructured.Unstructured, error) {
	if ref.Name == "" {
		all, err := c.list(ctx, ref, among)
		return slices.DeleteFunc(all, func(o unstructured.Unstructured) bool { return IsNoResult(&o) }), err
	}
	found, err := c.Get(ctx, ref)
	if found == nil || IsNoResult(found) {
		return nil, err
	}
	return []unstructured.Unstructured{*found}, nil
}

// difference is the first field in which an object differs from a pattern. If that is a list, want is the element that
// it lacks.
type difference struct {
	path      string
	want, got any
	inList    bool
}

// describe gives the wanted and the actual value, unless they are a Secret's.
func (d *difference) describe(ofSecret bool) string {
	elements, _ := d.got.([]any)
	isHidden := ofSecret && !strings.HasPrefix(d.path, "metadata.labels") && d.path != "type"
	switch {
	case isHidden && d.got == nil:
		return "no " + d.path
	case isHidden:
		return "another value in " + d.path
	case d.got == nil:
		return fmt.Sprintf("no %s, in place of %s", d.path, quote(d.want))
	case d.inList && len(elements) > 0:
		nearest := slices.MaxFunc(elements, func(a, b any) int { return likeness(d.want, a) - likeness(d.want, b) })
		return fmt.Sprintf("%s without %s; the nearest of its %d is %s", d.path, quote(d.want), len(elements), quote(nearest))
	}
	return fmt.Sprintf("%s: %s in place of %s", d.path, quote(d.got), quote(d.want))
}

// quote writes a value as JSON, and cuts the middle out of a long one.
func quote(value any) string {
	const longest = 200
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(secret.MaskedCopy(value)) // It was decoded from JSON or YAML.
	text := []rune(strings.TrimSpace(encoded.String()))
	if len(text) > longest {
		return string(text[:longest/2]) + "…" + string(text[len(text)-longest/2:])
	}
	return string(text)
}

// likeness counts the values of a pattern that an object has. Those that tell one list element from another count most.
func likeness(want, got any) (score int) {
	fields, isMap := want.(map[string]any)
	if !isMap {
		if differ("", want, got) == nil {
			return 1
		}
		return 0
	}
	others, _ := got.(map[string]any)
	for key, value := range fields {
		weight := 1
		if key == "type" || key == "name" {
			weight = 10
		}
		score += weight * likeness(value, others[key])
	}
	return score
}

// differ returns nil if want is a subset of got. Each element of a wanted list must match some element that is there.
func differ(path string, want, got any) *difference {
	switch want := want.(type) {
	case map[string]any:
		fields, isMap := got.(map[string]any)
		if !isMap {
			return &difference{path: path, want: want, got: got}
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
				return &difference{path, element, got, true}
			}
		}
	default:
		// Text is compared, since a variable always expands to a string.
		if (want == nil) != (got == nil) || fmt.Sprint(want) != fmt.Sprint(got) {
			return &difference{path: path, want: want, got: got}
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
