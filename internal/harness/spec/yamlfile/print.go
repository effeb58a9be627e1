package yamlfile

import (
	"bytes"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

const printWidth = 120

// Print writes a map or list as YAML, with each value on one line if it fits.
func Print(n *Node) []byte {
	tree := toYAML(n)
	unfold(tree, n, 0)
	return emit(tree)
}

// Inline writes a value as YAML that can stand on one line, also within brackets.
func Inline(value any) string {
	list := emit(toYAML(Encode("", []any{value})))
	return string(list[len("[") : len(list)-len("]\n")])
}

// toYAML puts everything in brackets.
func toYAML(n *Node) *yaml.Node {
	tree := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	switch {
	case n.Kind == Null:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}
	case n.Kind == Scalar && n.bare:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: n.Text}
	case n.Kind == Scalar:
		return textNode(n.Text)
	case n.Kind == Map:
		tree.Kind = yaml.MappingNode
	}
	for _, child := range n.Children {
		if n.Kind == Map {
			tree.Content = append(tree.Content, textNode(child.Key))
		}
		tree.Content = append(tree.Content, toYAML(child))
	}
	return tree
}

// textNode returns the node for a string. It forces quotes where the library would leave them off or break the line,
// and kubectl or this package would then read another value.
func textNode(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: strings.ToValidUTF8(text, "\uFFFD")}
	_, isBoolean := Boolean(text)
	isUnusual := func(r rune) bool { return !unicode.IsPrint(r) }
	if isBoolean || text == "<<" || strings.EqualFold(text, "y") || strings.EqualFold(text, "n") || strings.ContainsFunc(text, isUnusual) {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}

// unfold gives each child of a tree its own line, and does the same to those that are too long for one.
func unfold(tree *yaml.Node, n *Node, indent int) {
	tree.Style = 0
	for i, child := range n.Children {
		if n.Kind == Map {
			i = 2*i + 1
		}
		value := tree.Content[i]
		if len(child.Children) > 0 && (child.block || indent+len(child.Key)+len(emit(value)) >= printWidth) {
			unfold(value, child, indent+2)
		}
	}
}

func emit(tree *yaml.Node) []byte {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(tree); err != nil {
		panic(err) // Every tree that toYAML makes can be written.
	}
	return out.Bytes()
}
