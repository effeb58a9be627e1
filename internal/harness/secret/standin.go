package secret

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// shortestQuoted is the length from which a value inside a longer text is taken for a copy, and not for chance.
const shortestQuoted = 8

var reference = regexp.MustCompile(`\$\(\w+\)`)

// WithStandIns returns a printed scenario in which each literal value of a Secret is replaced with a made-up one. Where
// the scenario repeats the value, in another object or in what it expects of a URL, the stand-in is repeated too, so
// that the scenario still asks the same of the subject. Variables stay.
func WithStandIns(scenario []byte) (rewritten []byte, isChanged bool) {
	var root yaml.Node
	if yaml.Unmarshal(scenario, &root) != nil {
		return scenario, false
	}
	s := standIns{}
	eachObject(&root, func(object *yaml.Node) {
		if isSecret(object) {
			eachValue(child(object, "data"), func(n *yaml.Node) { s.note(n.Value, true) })
			eachValue(child(object, "stringData"), func(n *yaml.Node) { s.note(n.Value, false) })
		}
	})
	if len(s) == 0 {
		return scenario, false
	}
	s.replaceWithin(&root)
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(&root); err != nil {
		panic(err) // The library has just read this tree.
	}
	return out.Bytes(), true
}

// standIns maps each value, as text and in base64, to what takes its place.
type standIns map[string]string

func (s standIns) note(value string, isBase64 bool) {
	variables := strings.Join(reference.FindAllString(value, -1), "")
	if decoded, err := base64.StdEncoding.DecodeString(value); isBase64 && err == nil {
		s.note(string(decoded), false)
		if standIn := s[string(decoded)]; standIn != "" {
			s[value] = base64.StdEncoding.EncodeToString([]byte(standIn))
		}
		return
	}
	if value == variables || s[value] != "" {
		return
	}
	// Twelve bytes need no padding in base64, so a variable can follow.
	standIn := fmt.Sprintf("stand-in-%03d", len(s)/2+1)
	switch {
	case isBase64:
		standIn = base64.StdEncoding.EncodeToString([]byte(standIn))
	case strings.HasPrefix(strings.TrimSpace(value), "{") && json.Valid([]byte(value)):
		// The API server parses the credentials for a registry.
		standIn = fmt.Sprintf(`{%q: {}}`, standIn)
	}
	s[value] = standIn + variables
	s[base64.StdEncoding.EncodeToString([]byte(value))] = base64.StdEncoding.EncodeToString([]byte(standIn))
}

func (s standIns) replaceWithin(root *yaml.Node) {
	var pairs []string
	for _, value := range slices.SortedFunc(maps.Keys(s), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		if len(value) >= shortestQuoted {
			pairs = append(pairs, value, s[value])
		}
	}
	quoted := strings.NewReplacer(pairs...)
	replace := func(n *yaml.Node) {
		if replaced := cmp.Or(s[n.Value], quoted.Replace(n.Value)); replaced != n.Value {
			*n = yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: replaced}
		}
	}
	// A name, a label or a number that equals a Secret's value is no copy of it, and the scenario depends on it.
	replaceText := func(n *yaml.Node) {
		if n.Tag == "!!str" {
			replace(n)
		}
	}
	eachObject(root, func(object *yaml.Node) {
		for i := 0; i < len(object.Content); i += 2 {
			switch key, value := object.Content[i].Value, object.Content[i+1]; {
			case key == "apiVersion", key == "kind", key == "type":
			case key == "metadata":
				eachValue(child(value, "annotations"), replaceText)
			case (key == "data" || key == "stringData") && isSecret(object):
				eachValue(value, replace)
			default:
				eachValue(value, replaceText)
			}
		}
	})
	eachOutsideObjects(root, func(n *yaml.Node) { eachValue(child(n, "http"), replaceText) })
}

// child returns a mapping's value for a key, or an empty node.
func child(n *yaml.Node, key string) *yaml.Node {
	for i := 0; n.Kind == yaml.MappingNode && i < len(n.Content); i += 2 {
		if n.Content[i].Value == key {
			return n.Content[i+1]
		}
	}
	return &yaml.Node{}
}

func isObject(n *yaml.Node) bool {
	return child(n, "apiVersion").Value != "" && child(n, "kind").Value != "" || isSecret(n)
}

// isSecret is also true of a patch of a Secret, which may leave out its kind.
func isSecret(n *yaml.Node) bool {
	kind := child(n, "kind").Value
	return kind == "Secret" || kind == "" && child(n, "stringData").Kind == yaml.MappingNode
}

// eachObject visits each Kubernetes object in n, also one inside another, such as a Secret in a template.
func eachObject(n *yaml.Node, visit func(*yaml.Node)) {
	if isObject(n) {
		visit(n)
	}
	for _, inner := range n.Content {
		eachObject(inner, visit)
	}
}

func eachOutsideObjects(n *yaml.Node, visit func(*yaml.Node)) {
	if !isObject(n) {
		visit(n)
		for _, inner := range n.Content {
			eachOutsideObjects(inner, visit)
		}
	}
}

// eachValue visits the scalars in n, but for keys and nulls.
func eachValue(n *yaml.Node, visit func(*yaml.Node)) {
	if n.Kind == yaml.ScalarNode && n.Tag != "!!null" {
		visit(n)
	}
	for i, inner := range n.Content {
		if isKey := n.Kind == yaml.MappingNode && i%2 == 0; !isKey {
			eachValue(inner, visit)
		}
	}
}
