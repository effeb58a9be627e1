package yamlfile

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// ErrAliases is the cause when a file's aliases would multiply its size.
var ErrAliases = fmt.Errorf("aliases expand beyond the limit of %d values or %d MiB of text", MaxAliasValues, MaxAliasText>>20)

// resolver turns the parser's trees into Nodes, within the limits on nesting and aliases.
type resolver struct {
	file string
	// aliases are those being expanded, outermost first.
	aliases                []*yaml.Node
	addedValues, addedText int
}

func (r *resolver) resolve(in *yaml.Node, depth int) (*Node, error) {
	if err := r.checkLimits(in, depth); err != nil {
		return nil, err
	}
	n := &Node{File: r.file, Line: in.Line}
	if in.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(in.Tag, "!!") {
		// The tag is not repeated, since it may be a password that lacks its quotes.
		return nil, n.Errorf(`unknown YAML tag; quote a value that starts with "!"`)
	}
	switch in.Kind {
	case yaml.AliasNode:
		return r.alias(in, depth)
	case yaml.MappingNode:
		n.Kind = Map
		return n, r.entries(n, in.Content, depth+1)
	case yaml.SequenceNode:
		n.Kind = List
		for _, item := range in.Content {
			child, err := r.resolve(item, depth+1)
			if err != nil {
				return nil, err
			}
			n.Children = append(n.Children, child)
		}
		return n, nil
	}
	n.Text = in.Value
	n.bare = in.Style == 0 || slices.Contains([]string{"!!int", "!!float", "!!bool"}, in.Tag)
	if in.Tag != "!!null" {
		n.Kind = Scalar
	}
	return n, nil
}

func (r *resolver) checkLimits(in *yaml.Node, depth int) error {
	if depth > MaxDepth {
		return tooDeep(r.file, in.Line)
	}
	if len(r.aliases) == 0 {
		return nil
	}
	r.addedValues++
	r.addedText += len(in.Value)
	if r.addedValues > MaxAliasValues || r.addedText > MaxAliasText {
		return Errorf(r.file, r.aliases[0].Line, "%w", ErrAliases)
	}
	return nil
}

func (r *resolver) alias(in *yaml.Node, depth int) (*Node, error) {
	if slices.Contains(r.aliases, in) {
		return nil, Errorf(r.file, in.Line, "alias *%s stands inside its own anchor", in.Value)
	}
	r.aliases = append(r.aliases, in)
	n, err := r.resolve(in.Alias, depth)
	r.aliases = r.aliases[:len(r.aliases)-1]
	if err != nil {
		return nil, err
	}
	n.Line = in.Line
	return n, nil
}

func (r *resolver) entries(n *Node, pairs []*yaml.Node, depth int) error {
	lines := make(map[string]int, len(pairs)/2)
	var merged []*Node
	for i := 0; i+1 < len(pairs); i += 2 {
		child, err := r.entry(pairs[i], pairs[i+1], depth)
		if err != nil {
			return err
		}
		if first, seen := lines[child.Key]; seen {
			return child.Errorf("duplicate key %s, first given on line %d", Quote(child.Key), first)
		}
		lines[child.Key] = child.Line
		switch {
		case pairs[i].Tag != "!!merge":
			n.Children = append(n.Children, child)
		case child.Kind == List:
			merged = child.Children
		default:
			merged = []*Node{child}
		}
	}
	return merge(n, merged, lines)
}

func (r *resolver) entry(keyNode, valueNode *yaml.Node, depth int) (*Node, error) {
	key, err := r.resolve(keyNode, depth)
	if err != nil {
		return nil, err
	}
	if key.Kind == List || key.Kind == Map {
		return nil, key.Errorf("a key must be text, not %s; a template with {{ }} has to be rendered first", key.describe())
	}
	value, err := r.resolve(valueNode, depth)
	if err != nil {
		return nil, err
	}
	value.Key, value.Line = key.Text, key.Line
	return value, nil
}

// merge adds the entries of a "<<" key. The map's own keys win, and then the earlier source.
func merge(n *Node, sources []*Node, taken map[string]int) error {
	for _, source := range sources {
		if source.Kind != Map {
			return source.Errorf("<< merges maps, not %s", source.describe())
		}
		for _, child := range source.Children {
			if _, ok := taken[child.Key]; !ok {
				taken[child.Key] = child.Line
				n.Children = append(n.Children, child)
			}
		}
	}
	return nil
}
