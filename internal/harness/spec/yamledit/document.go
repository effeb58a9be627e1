// Package yamledit adds to a YAML file without touching what is there. A YAML library would write the whole file anew,
// with its own indentation and without its blank lines.
package yamledit

import (
	"bytes"
	"errors"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// Document is the text of a file whose top level is a mapping.
type Document struct {
	text     string
	root     *yaml.Node
	encoding encoding.Encoding
}

// Parse reads UTF-8, or UTF-16 with a byte order mark.
func Parse(content []byte) (*Document, error) {
	d := &Document{encoding: encodingOf(content)}
	text, err := d.encoding.NewDecoder().Bytes(content)
	if err != nil {
		return nil, err
	}
	d.text = string(text)
	d.root, err = parseRoot(d.text)
	return d, err
}

// encodingOf returns the encoding that the byte order mark names, so that the file can be saved as it was.
func encodingOf(content []byte) encoding.Encoding {
	for mark, named := range map[string]encoding.Encoding{
		"\xef\xbb\xbf": unicode.UTF8BOM,
		"\xff\xfe":     unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM),
		"\xfe\xff":     unicode.UTF16(unicode.BigEndian, unicode.ExpectBOM),
	} {
		if bytes.HasPrefix(content, []byte(mark)) {
			return named
		}
	}
	return encoding.Nop
}

func parseRoot(text string) (*yaml.Node, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return nil, err
	}
	if len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode || len(document.Content[0].Content) == 0 {
		return nil, errors.New("the file is no mapping of keys to values")
	}
	return document.Content[0], nil
}

// Decode stores the present content in a Go value, as yaml.Unmarshal does.
func (d *Document) Decode(into any) error { return d.root.Decode(into) }

// Bytes returns the text in the encoding in which it was read.
func (d *Document) Bytes() ([]byte, error) { return d.encoding.NewEncoder().Bytes([]byte(d.text)) }

// lineBreak is the one that the file uses.
func (d *Document) lineBreak() string {
	if strings.Contains(d.text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// offsetOf returns where a node begins in the text.
func (d *Document) offsetOf(n *yaml.Node) (offset int) {
	lines := strings.SplitAfter(d.text, "\n")
	at := min(n.Line, len(lines)) - 1
	for _, line := range lines[:at] {
		offset += len(line)
	}
	characters := []rune(lines[at])
	return offset + len(string(characters[:min(n.Column-1, len(characters))]))
}

// indentOf returns the spaces that begin a node's line.
func (d *Document) indentOf(n *yaml.Node) string {
	line := d.text[strings.LastIndex(d.text[:d.offsetOf(n)], "\n")+1:]
	return line[:len(line)-len(strings.TrimLeft(line, " "))]
}
