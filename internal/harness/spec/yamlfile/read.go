package yamlfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strconv"
)

// Limits on input. They lie far above real use, and keep a mistaken file from exhausting time or memory.
const (
	// MaxFileSize is the most bytes in a scenario or subject file.
	MaxFileSize = 4 << 20
	// MaxManifestSize is the most bytes in a file of CRDs or manifests.
	MaxManifestSize = 32 << 20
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
	trees, isJSON := parseJSON(text)
	if !isJSON {
		if trees, err = parseYAML(file, text); err != nil {
			return nil, err
		}
	}
	r := resolver{file: file}
	var documents []*Node
	for _, tree := range trees {
		n, err := r.resolve(tree, 0)
		if err != nil {
			return nil, err
		}
		if n.Kind != Null {
			documents = append(documents, n)
		}
	}
	return documents, nil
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
