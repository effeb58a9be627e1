package yamledit

import (
	"errors"
	"iter"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// ErrLayout means that no place was found where an item would have the wanted effect and no other.
var ErrLayout = errors.New("the list is written in a way that cannot be added to")

// Item is a new item of a list.
type Item struct {
	// Text is its value on one line, in flow style.
	Text string
	// Comment follows it, if it gets a line of its own.
	Comment string
}

// Append adds an item to the list at a path of keys and positions. A list at the top level is made if it is missing.
//
// The parser says where a node begins, but not where it ends. So Append tries each place after the start of the last
// item, and takes the first with which the file reads as the old content plus the new item.
func (d *Document) Append(path []any, item Item) error {
	var want, value any
	if err := errors.Join(d.Decode(&want), yaml.Unmarshal([]byte(item.Text), &value)); err != nil {
		return err
	}
	if !appendAt(want, path, value) {
		return ErrLayout
	}
	for text := range d.candidates(path, item) {
		var got any
		if root, err := parseRoot(text); err == nil && root.Decode(&got) == nil && reflect.DeepEqual(got, want) {
			d.text, d.root = text, root
			return nil
		}
	}
	return ErrLayout
}

// appendAt changes decoded content. It reports whether the path leads to a list, or to nothing.
func appendAt(content any, path []any, value any) bool {
	switch step := path[0].(type) {
	case int:
		list, _ := content.([]any)
		return step < len(list) && len(path) > 1 && appendAt(list[step], path[1:], value)
	case string:
		fields, isMapping := content.(map[string]any)
		if !isMapping || len(path) > 1 {
			return isMapping && appendAt(fields[step], path[1:], value)
		}
		list, isList := fields[step].([]any)
		if isList || fields[step] == nil {
			fields[step] = append(list, value)
			return true
		}
	}
	return false
}

// find returns the key and the value at the end of a path, or nil.
func find(n *yaml.Node, path []any) (key, value *yaml.Node) {
	for i, child := range n.Content {
		switch {
		case n.Kind == yaml.SequenceNode && path[0] == i && len(path) > 1:
			return find(child, path[1:])
		case n.Kind != yaml.MappingNode || i%2 == 1 || path[0] != child.Value:
		case len(path) > 1:
			return find(n.Content[i+1], path[1:])
		default:
			return child, n.Content[i+1]
		}
	}
	return nil, nil
}

// emptyValue matches a key with the ways to write that a list has no items.
var emptyValue = regexp.MustCompile(`^([^:\n]*:)[ \t]*(\[[ \t]*\]|null|~)`)

// candidates yields the texts that may be the document with the item added.
func (d *Document) candidates(path []any, item Item) iter.Seq[string] {
	line := "- " + item.Text
	if comment := strings.Join(strings.FieldsFunc(item.Comment, func(r rune) bool { return !unicode.IsGraphic(r) }), " "); comment != "" {
		line += "  # " + comment
	}
	key, list := find(d.root, path)
	name, _ := path[len(path)-1].(string)
	switch inBrackets, lastKey := d.root.Style&yaml.FlowStyle != 0, d.root.Content[len(d.root.Content)-2]; {
	case list == nil && inBrackets:
		return withText(d.text, d.offsetOf(lastKey), ", "+strconv.Quote(name)+": ["+item.Text+"]")
	case list == nil:
		indent := d.indentOf(lastKey)
		return withLines(d.text, d.offsetOf(lastKey), d.lineBreak(), indent+name+":", indent+"  "+line)
	case len(list.Content) == 0 && inBrackets:
		return withText(d.text, d.offsetOf(list), item.Text)
	case len(list.Content) == 0:
		at := d.offsetOf(key)
		return withLines(d.text[:at]+emptyValue.ReplaceAllString(d.text[at:], "$1"), at, d.lineBreak(), d.indentOf(key)+"  "+line)
	case list.Style&yaml.FlowStyle != 0:
		return withText(d.text, d.offsetOf(list.Content[len(list.Content)-1]), ", "+item.Text)
	}
	last := list.Content[len(list.Content)-1]
	return withLines(d.text, d.offsetOf(last), d.lineBreak(), d.indentOf(last)+line)
}

// withText yields the text with an addition at each place after from where a value may end.
func withText(text string, from int, addition string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at := from; at < len(text); at++ {
			if strings.IndexByte(" \t\r\n,]}", text[at]) >= 0 && !yield(text[:at]+addition+text[at:]) {
				return
			}
		}
	}
}

// withLines yields the text with more lines after each line from that place on.
func withLines(text string, from int, lineBreak string, lines ...string) iter.Seq[string] {
	if !strings.HasSuffix(text, "\n") {
		text += lineBreak
	}
	addition := strings.Join(lines, lineBreak) + lineBreak
	return func(yield func(string) bool) {
		for at := from; at < len(text); at++ {
			if text[at] == '\n' && !yield(text[:at+1]+addition+text[at+1:]) {
				return
			}
		}
	}
}
