package yamlfile_test

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile/filetest"
)

type object = map[string]any

func readObject(text string) (object, error) {
	n, err := yamlfile.Document("f", []byte(text))
	if err != nil {
		return nil, err
	}
	return n.Object()
}

func TestValues(t *testing.T) {
	for text, want := range map[string]object{
		"{a: 1, b: 1.5, c: 1e3, d: 0644, e: null, f: True, g: no, h: '1', i: !!str 2, y: n}": {
			"a": int64(1), "b": 1.5, "c": 1000.0, "d": int64(420), "e": nil, "f": true, "g": false, "h": "1", "i": "2", "y": "n",
		},
		"{day: 2024-01-02, time: 2024-01-02T03:04:05Z, at: 12:30, v: 1.2.3, 80: x}": {
			"day": "2024-01-02", "time": "2024-01-02T03:04:05Z", "at": "12:30", "v": "1.2.3", "80": "x",
		},
		"metadata: {name: 007, namespace: no, labels: {a: 1e3}, annotations: {b: true}, generation: 2}": {
			"metadata": object{"name": "007", "namespace": "no", "labels": object{"a": "1e3"}, "annotations": object{"b": "true"}, "generation": int64(2)},
		},
		"{kind: ConfigMap, data: {a: 1.10}}": {"kind": "ConfigMap", "data": object{"a": "1.10"}},
		"{kind: Widget, data: {a: 1.10}}":    {"kind": "Widget", "data": object{"a": 1.1}},
		"containers: [{args: [010], env: [{value: on}]}]": {
			"containers": []any{object{"args": []any{"010"}, "env": []any{object{"value": "on"}}}},
		},
		"openAPIV3Schema: {matchLabels: {nullable: true}}": {"openAPIV3Schema": object{"matchLabels": object{"nullable": true}}},
		"a: &a {k: 1, l: 1}\nb: &b {l: 2, m: 2}\nc: {k: 3, <<: [*a, *b]}": {
			"a": object{"k": int64(1), "l": int64(1)}, "b": object{"l": int64(2), "m": int64(2)},
			"c": object{"k": int64(3), "l": int64(1), "m": int64(2)},
		},
		"{a: $(NAME)-x, b: [$(A), http://h:$(P)/x]}":         {"a": "$(NAME)-x", "b": []any{"$(A)", "http://h:$(P)/x"}},
		"{\"a\"\n:\"\\ud83d\\ude00\\/\",\"<<\":[1,null]}":    {"a": "😀/", "<<": []any{int64(1), nil}},
		"a: |\r\n  x\r\n  \t# kept\r\n":                      {"a": "x\n\t# kept\n"},
		"{\"trailing\": \"comma\",} # makes it YAML instead": {"trailing": "comma"},
	} {
		if got, err := readObject(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s\n got %#v, %v\nwant %#v", text, got, err, want)
		}
	}
}

func TestErrorsNameLineAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"# nothing\n---\n":                   "f:1: the file is empty",
		"a: 1\n---\nb: 2":                    "f:3: a second document",
		"- a":                                "f:1: the file must be a map",
		"a: 1\nb: 2\na: 3":                   `f:3: duplicate key "a", first given on line 1`,
		"{\n\t\"a\": 1,\n\t\"a\": 2\n}":      `f:3: duplicate key "a", first given on line 2`,
		"a: 1\nb:\n  - x\n\t- y\n":           "f:4: tab in indentation",
		"a: 1\nb:\n  c: 1\n  d: 2\n e: 3\n":  "f:5: invalid YAML",
		"a: 1\nb: 1\nc: {d: 1\ne: 2\nf: 3\n": "f:3: invalid YAML",
		"a: 1\nb: {url: http://h/?q}\n":      "f:2: invalid YAML",
		"a: 1\nb: *nowhere\nc: 1\n":          "f:2: invalid YAML: unknown anchor",
		"a: 1\nb: &b [*b]":                   "f:2: alias *b stands inside its own anchor",
		"a: 1\n<<: 2":                        "f:2: << merges maps",
		"a: 1\nb: {{ .Values.b }}":           "f:2: a key must be text",
		"a: 1\nb: !important":                "f:2: unknown YAML tag",
		"a: 1\n\uFEFF---\nb: 2\n":            "f:2: a byte order mark in the middle",
		"a: 1\nb: .inf":                      "f:2: .inf is not a number",
		"a: 1\nb: caf\xe9":                   "f:2: this line is not UTF-8",
		"\uFEFF" + strings.Repeat("#\r\n", 5000) + "b: caf\xe9\n": "f:5001: this line is not UTF-8",
		"a\x00:\x00":                           "f:1: control character U+0000 is not allowed; remove it, or save the file as UTF-8",
		"\xff\xfe\x00\x00a\x00\x00\x00":        "f:1: control character U+0000",
		"a: 1\n\nb:\n\t\n  c: 1\n":             "f:4: tab in indentation",
		"%YAML 1.2\n---\na: 1\n":               "f:1: invalid YAML: found incompatible YAML document; remove the %YAML line",
		"a: 1\nb: \x1b[0m":                     "f:2: control character U+001B",
		"```yaml\na: 1\n```\n":                 "f:1: a Markdown code fence",
		"a:\u00a01\nb: 2\n":                    "f:1: no-break space",
		"unheard: of\nversion: 2":              "f:2: version 2 needs a newer kubechurn",
		"version: v1":                          `f:1: version must be 1, not "v1"`,
		"a: " + strings.Repeat("[", 1e5):       "f:1: nested deeper than the limit",
		"a: " + nested(yamlfile.MaxDepth+1):    "f:1: nested deeper than the limit",
		`{"a":` + nested(1000) + "}":           "f:1: nested deeper than the limit",
		aliasBomb("x", 30):                     "aliases expand beyond the limit",
		aliasBomb(strings.Repeat("x", 1e6), 3): "aliases expand beyond the limit",

		"a: " + strings.Repeat("x", yamlfile.MaxFileSize): "f: the file is larger than the limit of 4 MiB",
	} {
		_, err := readObject(text)
		filetest.WantError(t, err, want)
	}
	if _, err := readObject("a: " + nested(yamlfile.MaxDepth)); err != nil {
		t.Errorf("at the limit: %v", err)
	}
}

func nested(levels int) string { return strings.Repeat("[", levels) + strings.Repeat("]", levels) }

func aliasBomb(leaf string, levels int) string {
	text := "a0: &a0 " + leaf + "\n"
	for i := range levels {
		text += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	}
	return text
}

func TestReadFile(t *testing.T) {
	dir := filetest.Folder(t, map[string]string{"big": strings.Repeat("x", 1<<20+1)})
	_, err := yamlfile.ReadFile(filepath.Join(dir, "big"), 1<<20)
	filetest.WantError(t, err, "big: the file is larger than the limit of 1 MiB")
	_, err = yamlfile.ReadFile(dir, 1<<20)
	filetest.WantError(t, err, dir+": is a directory")
	if _, err = yamlfile.ReadFile(filepath.Join(dir, "missing"), 1); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestNearest(t *testing.T) {
	choices := []string{"join", "leave", "heal", "serviceAccount", "for"}
	for word, want := range map[string]string{
		"jion": "join", "leve": "leave", "LEAVE": "leave", "service_account": "serviceAccount", "sleep": "", "x": "", "": "",
	} {
		if got := yamlfile.Nearest(word, choices); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", word, got, want)
		}
	}
}

// Whatever is read must print to the same values, and whatever is refused must come with a line.
func FuzzDocument(f *testing.F) {
	for _, seed := range []string{
		"a: [1, 2.0, no, '007', ~, {}]", "{\"a\": {\"name\": 1e3}}", "a: &a {b: 1}\nc: {<<: *a}", "a: |\n  x\n", "\xff\xfea\x00:\x00", "a:\n\t- b",
	} {
		f.Add(seed)
	}
	placed := regexp.MustCompile(`^f:\d+: `)
	f.Fuzz(func(t *testing.T, text string) {
		value, err := readObject(text)
		if err != nil {
			if !placed.MatchString(err.Error()) {
				t.Fatalf("no position: %v", err)
			}
			return
		}
		printed := yamlfile.Print(yamlfile.Encode("f", object{"value": value}))
		if again, err := readObject(string(printed)); err != nil || !reflect.DeepEqual(again["value"], value) {
			t.Fatalf("%#v printed as\n%s\nand read back as %#v, %v", value, printed, again["value"], err)
		}
	})
}
