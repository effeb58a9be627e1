// Package yamlfile reads YAML and JSON files as people save them, and keeps line numbers for error messages.
// One set of struct tags (see fields.go) drives strict decoding, printing and the JSON Schema, so that the three agree.
package yamlfile

import (
	"fmt"
	"strconv"
)

// Kind is the shape of a Node.
type Kind int

// The shapes of a Node.
const (
	Null Kind = iota
	Scalar
	List
	Map
)

// Node is a value in a file, with its aliases and merge keys resolved.
type Node struct {
	Kind Kind
	File string
	// Line is where the value starts, or where its key stands if it has one.
	Line int
	// Key is set on the children of a Map.
	Key string
	// Text is a scalar as it was typed, less its quotes.
	Text     string
	Children []*Node

	// bare marks a scalar without quotes, which may be a number or a boolean.
	bare bool
	// block keeps a printed node from being folded into one line.
	block bool
}

// Get follows keys through nested maps. It returns nil if one is missing.
func (n *Node) Get(keys ...string) *Node {
	if n == nil || len(keys) == 0 {
		return n
	}
	if n.Kind == Map {
		for _, child := range n.Children {
			if child.Key == keys[0] {
				return child.Get(keys[1:]...)
			}
		}
	}
	return nil
}

// IsBare reports whether a scalar has no quotes, so that it may be a number or a boolean.
func (n *Node) IsBare() bool { return n.bare }

// TextAt returns the scalar that keys lead to, or "".
func (n *Node) TextAt(keys ...string) string {
	if found := n.Get(keys...); found != nil && found.Kind == Scalar {
		return found.Text
	}
	return ""
}

// CheckTexts calls check on every key and scalar within n, and returns its first error with the position.
func (n *Node) CheckTexts(check func(text string) error) error {
	if n == nil {
		return nil
	}
	for _, text := range []string{n.Key, n.Text} {
		if err := check(text); err != nil {
			return n.Errorf("%v", err)
		}
	}
	for _, child := range n.Children {
		if err := child.CheckTexts(check); err != nil {
			return err
		}
	}
	return nil
}

// Errorf returns an error at the node's position.
func (n *Node) Errorf(format string, args ...any) error {
	return Errorf(n.File, n.Line, format, args...)
}

func (n *Node) describe() string {
	switch n.Kind {
	case List:
		return "a list"
	case Map:
		return "a map"
	case Null:
		return "nothing"
	}
	return Quote(n.Text)
}

// Errorf returns an error that reads "file:line: cause". A line of 0 is left out.
func Errorf(file string, line int, format string, args ...any) error {
	if line > 0 {
		file += ":" + strconv.Itoa(line)
	}
	return fmt.Errorf("%s: %w", file, fmt.Errorf(format, args...))
}

// Quote makes text from a file fit for a message: quoted, on one line, and short.
func Quote(text string) string {
	const longest = 80
	if runes := []rune(text); len(runes) > longest {
		return strconv.Quote(string(runes[:longest])) + "..."
	}
	return strconv.Quote(text)
}
