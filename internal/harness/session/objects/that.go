package objects

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubechurn/kubechurn/internal/harness/secret"
	"github.com/kubechurn/kubechurn/internal/harness/spec/that"
)

// FindAll evaluates a pattern's expression over the list of all objects that have its fields, and counts those.
func (c *Client) FindAll(ctx context.Context, want Placed, among labels.Set) (holds bool, count int, saw string, err error) {
	candidates, err := c.candidates(ctx, want.Ref, among)
	matching := []any{}
	for _, candidate := range candidates {
		if differ("", want.Content, candidate.Object) == nil {
			matching = append(matching, candidate.Object)
		}
	}
	holds, failure := want.That.Holds(matching)
	if saw = fmt.Sprintf("%d with those fields", len(matching)); failure != nil && want.Content["kind"] != "Secret" {
		saw += ", and the error " + secret.Mask(failure.Error())
	}
	return holds && err == nil, len(matching), saw, err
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
	if failure != nil && !lacksField && !isSecret {
		values = append(values, "the error "+secret.Mask(failure.Error()))
	}
	if len(e.Fields) > 0 {
		miss.Field = strings.Join(e.Fields[0], ".")
	}
	miss.Saw = cmp.Or(strings.Join(values, ", "), "one of which that is false")
	return miss
}
