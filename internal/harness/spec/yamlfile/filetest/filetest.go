// Package filetest helps to test the readers of scenario and subject files.
package filetest

import (
	"encoding/binary"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v3"
)

// Variants returns a YAML document as different editors and tools save it. All mean the same.
func Variants(t *testing.T, text string) map[string][]byte {
	t.Helper()
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	variants := map[string][]byte{
		"byte order mark":  []byte("\uFEFF" + text),
		"CRLF":             []byte(crlf),
		"CR":               []byte(strings.ReplaceAll(text, "\n", "\r")),
		"no final newline": []byte(strings.TrimSpace(text)),
		"document markers": []byte("# comment\n---\n" + text + "...\n---\n# nothing more\n"),
		"UTF-16LE":         wide(binary.LittleEndian, "\uFEFF"+crlf),
		"UTF-16BE":         wide(binary.BigEndian, "\uFEFF"+text),
	}
	for name, indent := range map[string]string{"JSON": "  ", "JSON with tabs": "\t"} {
		data, err := json.MarshalIndent(generic(t, []byte(text)), indent, indent)
		if err != nil {
			t.Fatal(err)
		}
		variants[name] = append([]byte(indent), data...)
	}
	return variants
}

func wide(order binary.AppendByteOrder, text string) []byte {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return data
}

// generic reads YAML as an editor would, without knowing the format.
func generic(t *testing.T, data []byte) any {
	t.Helper()
	var value any
	if err := yaml.Unmarshal(data, &value); err != nil {
		t.Fatal(err)
	}
	return value
}

// SchemaCheck returns a function that validates YAML against a JSON Schema.
func SchemaCheck(t *testing.T, schemaJSON []byte) func(text string) error {
	t.Helper()
	var schema jsonschema.Schema
	if err := json.Unmarshal(schemaJSON, &schema); err != nil {
		t.Fatal(err)
	}
	resolved, err := schema.Resolve(&jsonschema.ResolveOptions{ValidateDefaults: true})
	if err != nil {
		t.Fatal(err)
	}
	return func(text string) error { return resolved.Validate(generic(t, []byte(text))) }
}

// SchemaKeys lists every key that a JSON Schema describes.
func SchemaKeys(t *testing.T, schemaJSON []byte) []string {
	t.Helper()
	var keys []string
	var walk func(key string, value any)
	walk = func(key string, value any) {
		switch v := value.(type) {
		case []any:
			for _, item := range v {
				walk("", item)
			}
		case map[string]any:
			if _, described := v["description"].(string); described && key != "" {
				keys = append(keys, key)
			}
			for k, item := range v {
				walk(k, item)
			}
		}
	}
	walk("", generic(t, schemaJSON))
	if len(keys) == 0 {
		t.Fatal("the schema describes no keys")
	}
	return keys
}

var yamlBlock = regexp.MustCompile("(?ms)^```yaml\n(.*?)^```")

// YAMLBlocks returns the YAML examples of a Markdown page.
func YAMLBlocks(t *testing.T, page string) []string {
	t.Helper()
	var blocks []string
	for _, match := range yamlBlock.FindAllStringSubmatch(page, -1) {
		blocks = append(blocks, match[1])
	}
	if len(blocks) == 0 {
		t.Fatal("the page has no YAML examples")
	}
	return blocks
}

// Read returns a file's content.
func Read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// ReadAll returns the contents of the files that match a pattern, one after another.
func ReadAll(t *testing.T, pattern string) string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if err != nil {
		t.Fatal(err)
	}
	var all strings.Builder
	for _, path := range paths {
		all.WriteString(Read(t, path))
	}
	return all.String()
}

// Folder writes files into a new folder, whose name has a space in it.
func Folder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "my project")
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// WantError fails the test unless err's message holds want.
func WantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error: %v\nwant one with: %s", err, want)
	}
}
