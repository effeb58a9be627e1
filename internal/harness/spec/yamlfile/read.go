package yamlfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Limits on input. They lie far above real use, and keep a mistaken file from exhausting time or memory.
const (
	// MaxFileSize is the most bytes in a scenario or subject file.
	MaxFileSize = 4 << 20
	// MaxManifestSize is the most bytes in a file of CRDs or manifests.
	MaxManifestSize = 32 << 20
	// MaxMarks is the most line ends, commas, list dashes and opening brackets in a file. It is above MaxFileSize.
	MaxMarks = 5_000_000
	// MaxDepth is the most levels of nested maps and lists.
	MaxDepth = 200
	// MaxAliasValues is the most values that aliases may add to a file.
	MaxAliasValues = 250_000
	// MaxAliasText is the most bytes of text that aliases may add to a file.
	MaxAliasText = 16 << 20
)

// Version is the version of the scenario and subject file formats.
const Version = 1

// ReadFile reads a file, and refuses one of over limit bytes without reading the rest.
func ReadFile(path string, limit int) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, pathError(path, err)
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, int64(limit)+1))
	if err != nil {
		return nil, pathError(path, err)
	}
	return data, checkSize(path, data, limit)
}

func pathError(path string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return Errorf(path, 0, "%w", err)
}

func checkSize(file string, data []byte, limit int) error {
	if len(data) > limit {
		return Errorf(file, 0, "the file is larger than the limit of %d MiB", limit>>20)
	}
	return nil
}

// Documents parses a YAML or JSON file, and leaves out its empty documents.
func Documents(file string, data []byte) ([]*Node, error) {
	text, err := Text(file, data)
	if err != nil {
		return nil, err
	}
	if countMarks(text) > MaxMarks {
		return nil, Errorf(file, 0, "the file has more than the limit of %d million lines, commas, dashes and opening brackets; split it", MaxMarks/1_000_000)
	}
	all := &collection{resolver: resolver{file: file}}
	if !parseJSON(text, all) {
		if err := parseYAML(file, text, all); err != nil {
			return nil, err
		}
	}
	if all.err != nil {
		return nil, all.err
	}
	return all.documents, nil
}

// countMarks bounds the number of values before the parser spends some hundred bytes on each.
func countMarks(text string) (marks int) {
	for _, mark := range []string{"\n", ",", "- ", "? ", "[", "{"} {
		marks += strings.Count(text, mark)
	}
	return marks
}

// collection resolves each document as it is parsed, so that the parser's larger trees need not all be kept.
type collection struct {
	resolver
	documents []*Node
	// err is the first error in resolving. A syntax error later in the file takes precedence over it.
	err error
}

func (c *collection) clear() { *c = collection{resolver: resolver{file: c.file}} }

func (c *collection) add(tree *yaml.Node) {
	if c.err != nil {
		return
	}
	var n *Node
	if n, c.err = c.resolve(tree, 0); c.err == nil && n.Kind != Null {
		c.documents = append(c.documents, n)
	}
}

// Document parses a scenario or subject file: one map, of a version that this program reads.
func Document(file string, data []byte) (*Node, error) {
	if err := checkSize(file, data, MaxFileSize); err != nil {
		return nil, err
	}
	documents, err := Documents(file, data)
	switch {
	case err != nil:
		return nil, err
	case len(documents) == 0:
		return nil, Errorf(file, 1, "the file is empty")
	case len(documents) > 1:
		return nil, documents[1].Errorf("a second document starts here; give each its own file")
	case documents[0].Kind != Map:
		return nil, documents[0].Errorf("the file must be a map with keys such as \"version: %d\", not %s", Version, documents[0].describe())
	}
	return documents[0], checkVersion(documents[0])
}

// checkVersion comes before decoding, since a newer file's unknown keys are not the user's mistake.
func checkVersion(document *Node) error {
	n := document.Get("version")
	if n == nil {
		return nil
	}
	switch version, err := strconv.ParseFloat(n.Text, 64); {
	case err == nil && version == Version:
		return nil
	case err == nil && version > Version:
		return n.Errorf("version %s needs a newer kubechurn; this one reads version %d", n.Text, Version)
	}
	return n.Errorf("version must be %d, not %s", Version, n.describe())
}
