package yamlfile

import (
	"encoding/json"
	"reflect"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

const durationPattern = `^(([0-9]+\.?[0-9]*|\.[0-9]+)(ns|us|µs|ms|s|m|h))+$`

// Schema returns the JSON Schema of the files that Decode reads into a T.
// It describes their shape: what depends on several values at once is for the caller to check.
func Schema[T any](title string) []byte {
	g := schemaGenerator{defs: map[string]*jsonschema.Schema{}}
	root := g.structure(reflect.TypeFor[T]())
	root.Schema, root.Title, root.Defs = "https://json-schema.org/draft/2020-12/schema", title, g.defs
	data, err := json.MarshalIndent(root, "", "  ")
	if err != nil {
		panic(err) // the schema depends on the type alone
	}
	return append(data, '\n')
}

type schemaGenerator struct {
	defs map[string]*jsonschema.Schema
}

func (g *schemaGenerator) value(t reflect.Type, f field) *jsonschema.Schema {
	var atLeast *int
	if !f.empty {
		atLeast = new(1)
	}
	switch {
	case f.free:
		return &jsonschema.Schema{Type: "object", MinProperties: atLeast}
	case isObject(t):
		return objectSchema(!f.unnamed)
	case isRegexp(t):
		return &jsonschema.Schema{Type: "string", MinLength: atLeast, Format: "regex"}
	case isDuration(t):
		return &jsonschema.Schema{Type: "string", Pattern: durationPattern}
	case t.Kind() == reflect.Pointer:
		return g.value(t.Elem(), f)
	case t.Kind() == reflect.Struct:
		return &jsonschema.Schema{Ref: g.define(t), MinProperties: atLeast}
	case t.Kind() == reflect.Slice:
		return g.list(f, atLeast)
	case t.Kind() == reflect.Map:
		return &jsonschema.Schema{Type: "object", MinProperties: atLeast, AdditionalProperties: g.value(t.Elem(), f.item())}
	case t.Kind() == reflect.Bool:
		return &jsonschema.Schema{Type: "boolean"}
	case t.Kind() == reflect.Int:
		return &jsonschema.Schema{Types: []string{"integer", "string"}, Pattern: "^[0-9]+$", Minimum: bound(f.min), Maximum: bound(f.max)}
	case f.enum != nil:
		return enumSchema(f)
	}
	// An editor's parser takes names such as 007 and true for numbers and booleans.
	return &jsonschema.Schema{Types: []string{"string", "number", "boolean"}, MinLength: atLeast}
}

func (g *schemaGenerator) list(f field, atLeast *int) *jsonschema.Schema {
	list := &jsonschema.Schema{Type: "array", MinItems: atLeast, Items: g.value(f.typ.Elem(), f.item())}
	if f.required {
		list.MinItems = new(1)
	} else if f.empty {
		list.Type, list.Types = "", []string{"array", "null"}
	}
	if f.single {
		return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{list, g.value(f.typ.Elem(), f.item())}}
	}
	return list
}

// define adds a struct to $defs and returns a reference to it. Inlining would never end, since steps hold steps.
func (g *schemaGenerator) define(t reflect.Type) string {
	name := strings.ToLower(t.Name()[:1]) + t.Name()[1:]
	if _, started := g.defs[name]; !started {
		g.defs[name] = nil
		g.defs[name] = g.structure(t)
	}
	return "#/$defs/" + name
}

func (g *schemaGenerator) structure(t reflect.Type) *jsonschema.Schema {
	l := layoutOf(t)
	s := &jsonschema.Schema{
		Type: "object", Properties: map[string]*jsonschema.Schema{}, PropertyOrder: l.keys,
		AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}},
	}
	for _, f := range l.fields {
		s.Properties[f.key] = g.property(f)
		if f.required {
			s.Required = append(s.Required, f.key)
		}
		if f.oneOf != "" {
			s.OneOf = append(s.OneOf, choiceSchema(f))
		}
	}
	if l.short != nil {
		return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{s, g.property(*l.short)}}
	}
	return s
}

func (g *schemaGenerator) property(f field) *jsonschema.Schema {
	s := g.value(f.typ, f)
	s.Description = f.doc
	if f.fallback != "" {
		s.Default = json.RawMessage(f.fallback)
	}
	return s
}

func choiceSchema(f field) *jsonschema.Schema {
	s := &jsonschema.Schema{Required: []string{f.key}}
	if f.typ.Kind() == reflect.Bool {
		s.Properties = map[string]*jsonschema.Schema{f.key: {Const: new(any(true))}}
	}
	return s
}

// enumSchema lists the values for an editor to complete, and adds a pattern for their other spellings.
func enumSchema(f field) *jsonschema.Schema {
	listed := &jsonschema.Schema{}
	for _, value := range f.enum {
		listed.Enum = append(listed.Enum, value)
	}
	if !f.lower {
		return listed
	}
	var pattern strings.Builder
	for _, r := range strings.Join(f.enum, "|") {
		if lower, upper := string(r), strings.ToUpper(string(r)); lower == upper {
			pattern.WriteString(lower)
		} else {
			pattern.WriteString("[" + lower + upper + "]")
		}
	}
	return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{listed, {Type: "string", Pattern: "^(" + pattern.String() + ")$"}}}
}

func objectSchema(named bool) *jsonschema.Schema {
	s := &jsonschema.Schema{
		Type: "object", Required: []string{"apiVersion", "kind"},
		Properties: map[string]*jsonschema.Schema{"apiVersion": {Type: "string"}, "kind": {Type: "string"}, "metadata": {Type: "object"}},
	}
	if named {
		s.Required = append(s.Required, "metadata")
		s.Properties["metadata"].Required = []string{"name"}
	}
	return s
}

func bound(limit *int) *float64 {
	if limit == nil {
		return nil
	}
	return new(float64(*limit))
}
