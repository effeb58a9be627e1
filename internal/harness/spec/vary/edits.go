package vary

import (
	"fmt"
	"maps"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/kubechurn/kubechurn/internal/harness/spec/merge"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

type schema = apiextensionsv1.JSONSchemaProps

// sort is a way in which a field is unusual.
type sort int

const (
	leftOut sort = iota
	empty
	repeated
	set
	atBound
	oddText
	// usual is an edit that a user might well make. It comes last.
	usual
)

// edit is a value with one field changed.
type edit struct {
	sort  sort
	value any
	// path leads to that field. Within a list it names the fields of the first item.
	path []string
	// distance counts the fields on that path which the probe's input does not have.
	distance int
	patch    scenario.Object
}

const (
	// farthest bounds an edit's distance.
	farthest = 3
	// keysInARepeatedMap is enough that two walks over a Go map nearly always differ in their order.
	keysInARepeatedMap = 12
)

// editsOfField returns other values for a field, which is nil if the input does not have it.
func editsOfField(s *schema, value any, distance int) (edits []edit) {
	isThere := value != nil
	if !isThere {
		if distance++; distance > farthest {
			return nil
		}
	}
	offer := func(of sort, values ...any) {
		for _, other := range values {
			edits = append(edits, edit{sort: of, value: other, distance: distance})
		}
	}
	switch {
	case s.Type == "array" && s.Items != nil && s.Items.Schema != nil:
		items, _ := value.([]any)
		if len(items) == 0 {
			items = []any{plainValue(s.Items.Schema)}
			offer(set, items)
		}
		offer(empty, []any{})
		offer(repeated, append(slices.Clone(items), items[0]))
		for _, e := range editsOfField(s.Items.Schema, items[0], distance) {
			e.value = slices.Concat([]any{e.value}, items[1:])
			edits = append(edits, e)
		}
	case s.Type == "object" && s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil:
		entries, _ := value.(scenario.Object)
		item, many := plainValue(s.AdditionalProperties.Schema), entries
		for i := range keysInARepeatedMap {
			many = merge.With(many, fmt.Sprint("key-", i), item)
		}
		offer(empty, scenario.Object{})
		offer(set, merge.With(entries, "key", item))
		offer(repeated, many)
		offer(usual, merge.With(entries, "key", item))
	case s.Type == "object":
		fields, _ := value.(scenario.Object)
		if offer(empty, plainValue(s)); !isThere {
			fields = plainValue(s).(scenario.Object)
		}
		edits = append(edits, editsWithin(s, fields, distance)...)
	default:
		if !isThere {
			offer(set, plainValue(s))
		}
		offer(atBound, boundsOf(s)...)
		offer(oddText, oddTextsFor(s)...)
		offer(usual, usualValues(s, value)...)
	}
	return edits
}

// editsWithin returns the edits of an object's fields.
func editsWithin(s *schema, fields scenario.Object, distance int) (edits []edit) {
	for _, key := range slices.Sorted(maps.Keys(s.Properties)) {
		if fields[key] != nil && !slices.Contains(s.Required, key) {
			without := maps.Clone(fields)
			delete(without, key)
			edits = append(edits, edit{sort: leftOut, value: without, path: []string{key}, distance: distance})
		}
		for _, e := range editsOfField(new(s.Properties[key]), fields[key], distance) {
			e.value, e.path = merge.With(fields, key, e.value), slices.Concat([]string{key}, e.path)
			edits = append(edits, e)
		}
	}
	return edits
}
