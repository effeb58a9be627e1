package objects

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubechurn/kubechurn/internal/harness/secret"
	"github.com/kubechurn/kubechurn/internal/harness/spec/that"
)

// Listing is what a pattern with an expression over a list finds.
type Listing struct {
	Holds bool
	Saw   string
	// Matching are the objects that the expression was given. Live holds those of the kind that are not being deleted.
	Matching []types.UID
	Live     map[types.UID]bool
}

// FindAll evaluates a pattern's expression over the objects that have its fields. It leaves out those that are being
// deleted, unless the pattern asks about that.
func (c *Client) FindAll(ctx context.Context, want Placed, among labels.Set) (Listing, error) {
	candidates, err := c.Candidates(ctx, want.Ref, among)
	found, matching := Listing{Live: map[types.UID]bool{}}, []any{}
	for _, candidate := range candidates {
		if candidate.GetDeletionTimestamp() != nil && !want.AsksAboutDeletion() {
			continue
		}
		if found.Live[candidate.GetUID()] = true; differ("", want.Content, candidate.Object) == nil {
			matching, found.Matching = append(matching, candidate.Object), append(found.Matching, candidate.GetUID())
		}
	}
	holds, failure := want.That.Holds(matching)
	if found.Saw = fmt.Sprintf("%d with those fields", len(matching)); failure != nil && want.Content["kind"] != "Secret" {
		found.Saw += ", and the error " + secret.Mask(failure.Error())
	}
	found.Holds = holds && err == nil
	return found, err
}

// AsksAboutDeletion reports whether the pattern or its expression mentions the mark of a deletion.
func (p Placed) AsksAboutDeletion() bool {
	return strings.Contains(fmt.Sprint(p.Content, p), "deletionTimestamp")
}

// Matches reports whether the object has the pattern's fields, and its expression is true of it.
func (p Placed) Matches(object *unstructured.Unstructured) bool {
	return differ("", p.Content, object.Object) == nil && whyFalse(p.That, object).Saw == ""
}

// whyFalse gives the values that the expression read. It returns the zero Miss if the expression is true, or nil.
func whyFalse(e *that.Expression, object *unstructured.Unstructured) (miss Miss) {
	if e == nil {
		return miss
	}
	holds, failure := e.Holds(object.Object)
	if holds {
		return miss
	}
	isSecret, lacksField := object.GetKind() == "Secret", false
	var values []string
	for _, path := range e.Fields {
		field := strings.Join(path, ".")
		value, _, _ := unstructured.NestedFieldNoCopy(object.Object, path...)
		if value == nil {
			values, lacksField = append(values, "no "+field), true
		} else if !isSecret {
			values = append(values, field+": "+quote(value))
		}
	}
	miss.IsMistaken = failure != nil && strings.Contains(failure.Error(), "no such overload")
	if failure != nil && !lacksField && !isSecret {
		values = append(values, "the error "+secret.Mask(failure.Error()))
	}
	if len(e.Fields) > 0 {
		miss.Field = strings.Join(e.Fields[0], ".")
	}
	miss.Saw = cmp.Or(strings.Join(values, ", "), "one of which that is false")
	return miss
}
