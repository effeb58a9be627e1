// Package vars expands $(NAME) references, the syntax that Kubernetes uses in a container's command.
package vars

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Expand replaces each $(NAME) in s. "$$(" stands for a literal "$(", and any other dollar sign for itself.
// A name that lookup does not know is an error. Values are not expanded again.
func Expand(s string, lookup func(name string) (string, bool)) (string, error) {
	var out strings.Builder
	for s != "" {
		var p piece
		p, s = next(s)
		out.WriteString(p.text + strings.Repeat("$", p.escapes))
		switch {
		case p.unclosed:
			return "", fmt.Errorf("%q lacks its closing parenthesis; write $$( for a literal $(", "$("+p.name)
		case p.reference:
			value, ok := lookup(p.name)
			if !ok {
				return "", fmt.Errorf("unknown variable $(%s)", p.name)
			}
			out.WriteString(value)
		}
	}
	return out.String(), nil
}

// Replace fills in one variable, and leaves the other variables and the escapes for a later Expand.
// The value must hold no dollar sign or parenthesis.
func Replace(s, name, value string) string {
	if !strings.Contains(s, "$("+name+")") {
		return s
	}
	var out strings.Builder
	for s != "" {
		p, rest := next(s)
		if p.reference && p.name == name {
			// Dollar signs are only doubled before a parenthesis, and this one is about to go.
			out.WriteString(p.text + strings.Repeat("$", p.escapes) + value)
		} else {
			out.WriteString(s[:len(s)-len(rest)])
		}
		s = rest
	}
	return out.String()
}

// Names lists the variables that s refers to, once each, in order of appearance.
func Names(s string) []string {
	var names []string
	seen := map[string]bool{}
	for s != "" {
		var p piece
		if p, s = next(s); p.reference && !seen[p.name] {
			seen[p.name] = true
			names = append(names, p.name)
		}
	}
	return names
}

// piece is literal text, then escaped dollar signs, then perhaps a reference.
type piece struct {
	text      string
	escapes   int
	name      string
	reference bool
	unclosed  bool
}

func next(s string) (p piece, rest string) {
	i := strings.Index(s, "$(")
	if i < 0 {
		return piece{text: s}, ""
	}
	p.text = strings.TrimRight(s[:i], "$")
	dollars := i + 1 - len(p.text)
	p.escapes = dollars / 2
	if dollars%2 == 0 {
		return p, s[i+1:]
	}
	p.name, rest, p.reference = strings.Cut(s[i+2:], ")")
	p.unclosed = !p.reference
	return p, rest
}

// ExpandObject returns a deep copy of obj with its keys and values expanded.
func ExpandObject(obj map[string]any, lookup func(name string) (string, bool)) (map[string]any, error) {
	return rewriteMap(obj, func(s string) (string, error) { return Expand(s, lookup) })
}

// Escape returns a deep copy of obj that ExpandObject turns back into obj.
func Escape(obj map[string]any) map[string]any {
	return mustRewrite(obj, func(s string) string {
		parts := strings.Split(s, "$(")
		for i, part := range parts[:len(parts)-1] {
			parts[i] += part[len(strings.TrimRight(part, "$")):]
		}
		return strings.Join(parts, "$$(")
	})
}

// ReplaceObject returns a deep copy of obj with Replace applied to its keys and values.
func ReplaceObject(obj map[string]any, name, value string) map[string]any {
	return mustRewrite(obj, func(s string) string { return Replace(s, name, value) })
}

// Mentions reports whether a string, or any key or value in nested maps and slices, refers to the variable.
func Mentions(value any, name string) bool {
	return slices.Contains(NamesIn(value), name)
}

// NamesIn is Names for every key and value in nested maps and slices.
func NamesIn(value any) []string {
	var names []string
	_, _ = rewrite(value, func(s string) (string, error) {
		names = append(names, Names(s)...)
		return s, nil
	})
	slices.Sort(names)
	return slices.Compact(names)
}

type rewriter func(string) (string, error)

func mustRewrite(obj map[string]any, change func(string) string) map[string]any {
	out, _ := rewriteMap(obj, func(s string) (string, error) { return change(s), nil })
	return out
}

func rewrite(value any, change rewriter) (any, error) {
	switch v := value.(type) {
	case string:
		return change(v)
	case map[string]any:
		return rewriteMap(v, change)
	case map[string]string:
		return rewriteMap(v, change)
	case []any:
		return rewriteSlice(v, change)
	case []string:
		return rewriteSlice(v, change)
	case []map[string]any:
		return rewriteSlice(v, change)
	}
	return value, nil
}

// rewriteMap goes in key order, so that the first error, and the winner among keys that become equal, never vary.
func rewriteMap[V any](in map[string]V, change rewriter) (map[string]any, error) {
	if in == nil {
		return nil, nil
	}
	out := make(map[string]any, len(in))
	for _, key := range slices.Sorted(maps.Keys(in)) {
		newKey, err := change(key)
		if err != nil {
			return nil, err
		}
		if out[newKey], err = rewrite(in[key], change); err != nil {
			return nil, err
		}
	}
	return out, nil
}

func rewriteSlice[V any](in []V, change rewriter) ([]any, error) {
	if in == nil {
		return nil, nil
	}
	out := make([]any, len(in))
	for i, item := range in {
		var err error
		if out[i], err = rewrite(item, change); err != nil {
			return nil, err
		}
	}
	return out, nil
}
