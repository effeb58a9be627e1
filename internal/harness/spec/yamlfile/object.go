package yamlfile

import (
	"math"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Object converts a map to a Kubernetes object in the types of encoding/json, with integers as int64.
// Scalars are read as kubectl reads them, except that dates, and values in places that can only hold text, stay as typed.
func (n *Node) Object() (map[string]any, error) {
	if n.Kind != Map {
		return nil, n.Errorf("expected a Kubernetes object, not %s", n.describe())
	}
	value, err := n.value([]string{n.TextAt("kind")})
	if err != nil {
		return nil, err
	}
	return value.(map[string]any), nil
}

// CheckObject refuses a map that lacks an object's apiVersion or kind, or, if named is set, its name.
func (n *Node) CheckObject(named bool) error {
	if n.Kind != Map {
		return n.Errorf("expected a Kubernetes object, not %s", n.describe())
	}
	for _, child := range n.Children {
		for _, key := range []string{"apiVersion", "kind", "metadata"} {
			if n.Get(key) == nil && Nearest(child.Key, []string{key}) != "" {
				return child.Errorf("unknown key %s in an object; did you mean %q?", Quote(child.Key), key)
			}
		}
	}
	switch metadata := n.Get("metadata"); {
	case n.TextAt("apiVersion") == "":
		return n.Errorf("the object needs an apiVersion")
	case n.TextAt("kind") == "":
		return n.Errorf("the object needs a kind")
	case metadata != nil && metadata.Kind != Map:
		return metadata.Errorf("metadata must be a map, not %s", metadata.describe())
	case named && n.TextAt("metadata", "name") == "":
		return n.Errorf("the object of kind %s needs a metadata.name", Quote(n.TextAt("kind")))
	}
	return nil
}

// value converts n. The path is the object's kind and then the keys that lead to n.
func (n *Node) value(path []string) (any, error) {
	var err error
	switch n.Kind {
	case Null:
		return nil, nil
	case List:
		items := make([]any, len(n.Children))
		for i, child := range n.Children {
			if items[i], err = child.value(path); err != nil {
				return nil, err
			}
		}
		return items, nil
	case Map:
		entries := make(map[string]any, len(n.Children))
		for _, child := range n.Children {
			if entries[child.Key], err = child.value(append(path, child.Key)); err != nil {
				return nil, err
			}
		}
		return entries, nil
	}
	if !n.bare || holdsText(path) {
		return n.Text, nil
	}
	return n.bareValue()
}

func (n *Node) bareValue() (any, error) {
	if b, ok := Boolean(n.Text); ok {
		return b, nil
	}
	var value any
	if n.Text != "" && strings.Contains("+-.0123456789", n.Text[:1]) {
		if err := (&yaml.Node{Kind: yaml.ScalarNode, Value: n.Text}).Decode(&value); err != nil {
			return nil, n.Errorf("%v", err)
		}
	}
	switch v := value.(type) {
	case int:
		return int64(v), nil
	case int64:
		return v, nil
	case uint64:
		return float64(v), nil
	case float64:
		if math.IsInf(v, 0) || math.IsNaN(v) {
			return nil, n.Errorf("%s is not a number that Kubernetes can store; quote it if it is text", n.Text)
		}
		return v, nil
	}
	return n.Text, nil
}

// Boolean reads true, yes, on and their opposites, in any case.
func Boolean(text string) (value, ok bool) {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return true, true
	case "false", "no", "off":
		return false, true
	}
	return false, false
}

// holdsText reports whether Kubernetes allows only strings at the path.
func holdsText(path []string) bool {
	if slices.Contains(path, "openAPIV3Schema") {
		return false // here keys such as "matchLabels" name the fields that the schema describes
	}
	up := func(levels int) string { return path[max(len(path)-1-levels, 0)] }
	inContainer := func(levels int) bool { return up(levels) == "containers" || up(levels) == "initContainers" }
	switch up(0) {
	case "name", "namespace", "generateName", "resourceNames", "resourceVersion":
		return true
	}
	switch up(1) {
	case "labels", "annotations":
		return up(2) == "metadata"
	case "matchLabels", "nodeSelector":
		return true
	case "data", "stringData":
		return len(path) == 3 && (path[0] == "ConfigMap" || path[0] == "Secret")
	case "env":
		return up(0) == "value" && inContainer(2)
	}
	return (up(0) == "command" || up(0) == "args") && inContainer(1)
}
