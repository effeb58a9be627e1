package yamlfile

import (
	"reflect"
	"slices"
	"strings"
)

// Source remembers the node that each decoded value came from. Its keys are pointers to fields and list items.
type Source map[any]*Node

// Errorf returns an error at the position of the value that pointer points to, which must have been in the file.
func (s Source) Errorf(pointer any, format string, args ...any) error {
	return s[pointer].Errorf(format, args...)
}

// Decode fills in the struct that target points to. It refuses unknown, missing and empty fields.
func Decode(n *Node, target any) (Source, error) {
	d := decoder{source: Source{}}
	v := reflect.ValueOf(target).Elem()
	return d.source, d.value(n, v, field{key: "the file", typ: v.Type(), empty: true})
}

type decoder struct {
	source Source
}

func (d *decoder) value(n *Node, v reflect.Value, f field) error {
	d.source[v.Addr().Interface()] = n
	if err := checkEmpty(n, f, d.mustChoose(v.Type())); err != nil {
		return err
	}
	switch t := v.Type(); {
	case isObject(t):
		return decodeObject(n, v, f)
	case isRegexp(t):
		return decodeScalar(n, v, f)
	case t.Kind() == reflect.Pointer:
		v.Set(reflect.New(t.Elem()))
		return d.value(n, v.Elem(), f)
	case t.Kind() == reflect.Struct:
		return d.structure(n, v, f)
	case t.Kind() == reflect.Slice:
		return d.list(n, v, f)
	case t.Kind() == reflect.Map:
		return d.dictionary(n, v, f)
	}
	return decodeScalar(n, v, f)
}

// mustChoose reports whether t is a struct of which one choice must be set, or a list of those.
func (d *decoder) mustChoose(t reflect.Type) bool {
	if t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	return t.Kind() == reflect.Struct && len(layoutOf(t).choices) > 0
}

func checkEmpty(n *Node, f field, mustChoose bool) error {
	empty := n.Kind == Null || n.Text == "" && len(n.Children) == 0
	switch {
	case !empty, mustChoose && n.Kind == Map: // checkChoice has the better message
		return nil
	case f.empty && (n.Kind != Null || n.Text != "" && f.typ.Kind() == reflect.String || f.typ.Kind() == reflect.Slice):
		return nil
	case f.empty && f.typ.Kind() == reflect.String:
		return n.Errorf(`%s has no value; write "" for empty text`, f.key)
	case f.empty:
		return n.Errorf("%s has no value; write {} if it is meant to be empty", f.key)
	case f.required || f.oneOf != "" || n.Key == "":
		return n.Errorf("%s is empty", f.key)
	}
	return n.Errorf("%s is empty; give it a value or leave it out", f.key)
}

func decodeObject(n *Node, v reflect.Value, f field) error {
	if f.free && n.Kind != Map {
		return notAnyMap(n, f)
	}
	if err := n.CheckObject(!f.unnamed); err != nil && !f.free {
		return err
	}
	object, err := n.Object()
	v.Set(reflect.ValueOf(object))
	return err
}

func (d *decoder) list(n *Node, v reflect.Value, f field) error {
	items, item := n.Children, f.item()
	switch {
	case n.Kind == List || n.Kind == Null:
	case f.single:
		items, item.key = []*Node{n}, f.key
	default:
		return n.Errorf("%s must be a list such as [a, b], not %s", f.key, n.describe())
	}
	if len(items) > 0 {
		v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	}
	for i, child := range items {
		if err := d.value(child, v.Index(i), item); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) dictionary(n *Node, v reflect.Value, f field) error {
	if n.Kind != Map {
		return notAnyMap(n, f)
	}
	v.Set(reflect.MakeMap(v.Type()))
	for _, child := range n.Children {
		item, value := f.item(), reflect.New(v.Type().Elem()).Elem()
		item.key = Quote(child.Key)
		if err := d.value(child, value, item); err != nil {
			return err
		}
		v.SetMapIndex(reflect.ValueOf(child.Key), value)
	}
	return nil
}

func (d *decoder) structure(n *Node, v reflect.Value, f field) error {
	l := layoutOf(v.Type())
	if l.line != nil {
		v.FieldByIndex(l.line.index).SetInt(int64(n.Line))
	}
	if n.Kind != Map {
		if l.short == nil {
			return notAMap(n, f, l)
		}
		child := *n
		child.Key = l.short.key
		n = &Node{Kind: Map, File: n.File, Line: n.Line, Children: []*Node{&child}}
	}
	for _, child := range n.Children {
		i := slices.Index(l.keys, child.Key)
		if i < 0 {
			return unknownKey(child, f, l)
		}
		if err := d.value(child, v.FieldByIndex(l.fields[i].index), l.fields[i]); err != nil {
			return err
		}
	}
	if err := fillIn(n, v, f, l); err != nil {
		return err
	}
	return checkChoice(n, v, f, l)
}

func notAnyMap(n *Node, f field) error {
	return n.Errorf("%s must be a map such as {key: value}, not %s", f.key, n.describe())
}

func notAMap(n *Node, f field, l *layout) error {
	if key, _, glued := strings.Cut(n.Text, ":"); glued && slices.Contains(l.keys, key) {
		return n.Errorf("%s needs a space after the colon", n.describe())
	}
	return n.Errorf("%s must be a map with keys from %s, not %s", f.key, strings.Join(l.keys, ", "), n.describe())
}

func unknownKey(n *Node, f field, l *layout) error {
	hint := Suggest(n.Key, l.keys)
	if key, _, glued := strings.Cut(n.Key, ":"); glued && slices.Contains(l.keys, key) {
		hint = "; put a space after the colon"
	} else if strings.Contains(n.Key, "\u00a0") {
		hint = "; it holds a no-break space, where YAML needs an ordinary one"
	}
	if l.isUnion() {
		return n.Errorf("unknown %s %s%s", f.key, Quote(n.Key), hint)
	}
	return n.Errorf("unknown key %s in %s%s", Quote(n.Key), f.key, hint)
}

// fillIn deals with the keys that the file leaves out.
func fillIn(n *Node, v reflect.Value, f field, l *layout) error {
	for _, missing := range l.fields {
		switch {
		case n.Get(missing.key) != nil:
		case missing.required:
			return n.Errorf("%s has no %s", f.key, missing.key)
		case missing.fallback != "":
			if err := decodeScalar(&Node{Kind: Scalar, Text: missing.fallback}, v.FieldByIndex(missing.index), missing); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkChoice(n *Node, v reflect.Value, f field, l *layout) error {
	var chosen []string
	var what string
	for _, choice := range l.fields {
		if choice.oneOf == "" {
			continue
		}
		if what = choice.oneOf; !v.FieldByIndex(choice.index).IsZero() {
			chosen = append(chosen, choice.key)
		}
	}
	switch {
	case len(chosen) > 1:
		return n.Errorf("%s has one %s, but this one has %s", withArticle(f.key), what, strings.Join(chosen, " and "))
	case len(chosen) == 0 && what != "":
		lack := "has no " + what
		if what == "check" {
			lack = "checks nothing"
		}
		return n.Errorf("this %s %s; it needs one of %s", f.key, lack, strings.Join(l.choices, ", "))
	}
	return nil
}

func withArticle(noun string) string {
	if strings.Contains("aeiou", noun[:1]) {
		return "an " + noun
	}
	return "a " + noun
}
