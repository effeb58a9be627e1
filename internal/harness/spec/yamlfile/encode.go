package yamlfile

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Encode is the reverse of Decode. It leaves out zero and default values, and uses short forms where it can.
// The nodes claim to come from file, at the line of the nearest struct that has a line field.
func Encode(file string, value any) *Node {
	e := encoder{file: file}
	return e.value(reflect.ValueOf(value), field{}, 0)
}

type encoder struct {
	file string
}

func (e *encoder) value(v reflect.Value, f field, line int) *Node {
	n := &Node{Kind: Scalar, File: e.file, Line: line, bare: true}
	switch kind := v.Kind(); {
	case !v.IsValid():
		n.Kind = Null
	case kind == reflect.Pointer, kind == reflect.Interface:
		return e.value(v.Elem(), f, line)
	case isDuration(v.Type()):
		n.Text = FormatDuration(time.Duration(v.Int()))
	case kind == reflect.String:
		n.Text, n.bare = v.String(), false
	case kind == reflect.Struct:
		return e.structure(n, v)
	case kind == reflect.Slice && f.single && v.Len() == 1 && !isObject(v.Type().Elem()):
		return e.value(v.Index(0), field{}, line)
	case kind == reflect.Slice:
		n.Kind = List
		for i := range v.Len() {
			n.add("", e.value(v.Index(i), field{}, line))
		}
	case kind == reflect.Map:
		e.dictionary(n, v)
	case v.CanFloat():
		n.Text = formatFloat(v.Float())
	default:
		n.Text = fmt.Sprint(v.Interface())
	}
	return n
}

func (n *Node) add(key string, child *Node) {
	child.Key = key
	n.Children = append(n.Children, child)
	n.block = n.block || child.block
}

func (e *encoder) structure(n *Node, v reflect.Value) *Node {
	l := layoutOf(v.Type())
	n.Kind, n.block = Map, l.isUnion()
	if l.line != nil {
		n.Line = int(v.FieldByIndex(l.line.index).Int())
	}
	for _, f := range l.fields {
		value := v.FieldByIndex(f.index)
		if value.IsZero() || value.Kind() == reflect.Slice && value.Len() == 0 {
			continue
		}
		if child := e.value(value, f, n.Line); f.fallback == "" || child.Text != f.fallback {
			n.add(f.key, child)
		}
	}
	if l.short != nil && len(n.Children) == 1 && n.Children[0].Key == l.short.key {
		return n.Children[0]
	}
	return n
}

func (e *encoder) dictionary(n *Node, v reflect.Value) {
	n.Kind = Map
	for key, value := range v.Seq2() {
		n.add(fmt.Sprint(key.Interface()), e.value(value, field{}, n.Line))
	}
	rank := func(key string) int {
		return -slices.Index([]string{"namespace", "name", "metadata", "kind", "apiVersion"}, key)
	}
	slices.SortFunc(n.Children, func(a, b *Node) int {
		return cmp.Or(cmp.Compare(rank(a.Key), rank(b.Key)), cmp.Compare(a.Key, b.Key))
	})
}

// formatFloat keeps a whole float from reading back as an integer.
func formatFloat(f float64) string {
	text, err := json.Marshal(f)
	switch {
	case err != nil:
		return ".nan" // which Decode refuses
	case !strings.ContainsAny(string(text), ".e"):
		return strconv.FormatFloat(f, 'f', 1, 64)
	}
	return string(text)
}
