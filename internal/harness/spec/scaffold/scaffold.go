// Package scaffold writes a first subject file for a project.
package scaffold

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"text/template"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile"
)

// FileName is that of the subject file.
const FileName = "kubechurn.yaml"

//go:embed kubechurn.yaml.tmpl
var subjectTemplate string

// Write creates kubechurn.yaml in dir, filled in from the project's manifests and source.
// It never overwrites: if the file is there, the error wraps fs.ErrExist.
func Write(dir string) (path string, err error) {
	path = filepath.Join(dir, FileName)
	if _, err := os.Lstat(path); err == nil {
		return "", fmt.Errorf("%s: %w, and was left as it is", path, fs.ErrExist)
	}
	p := inspect(dir)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	undo := func() error { return nil }
	if grants := filepath.Join(dir, grantsFile); p.Grants != nil && !has(dir, grantsFile) {
		list := scenario.Object{"apiVersion": "v1", "kind": "List", "items": p.Grants}
		if err := create(grants, yamlfile.Print(yamlfile.Encode("", list))); err != nil {
			return "", err
		}
		undo = func() error { return os.Remove(grants) }
	}
	content := p.render(FileName)
	if _, err := subject.Parse(path, dir, []byte(content)); err != nil {
		return "", errors.Join(fmt.Errorf("nothing was written, because the file would not load: %w", err), undo())
	}
	if err := create(path, []byte(content)); err != nil {
		return "", errors.Join(err, undo())
	}
	return path, nil
}

func create(path string, content []byte) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = f.Write(content)
	if err = errors.Join(err, f.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

// render writes the whole file, or its part that is named placeholder.
func (p project) render(part string) string {
	t := template.Must(template.New(FileName).Funcs(template.FuncMap{"yaml": yamlfile.Inline, "item": listItem, "join": strings.Join, "line": oneLine}).Parse(subjectTemplate))
	var out strings.Builder
	if err := t.ExecuteTemplate(&out, part, p); err != nil {
		panic(err) // The template is ours.
	}
	return out.String()
}

// listItem writes a value as the only item of an indented list.
func listItem(indent int, value any) string {
	var out []byte
	for line := range bytes.Lines(yamlfile.Print(yamlfile.Encode("", []any{value}))) {
		out = append(append(out, bytes.Repeat([]byte(" "), indent)...), line...)
	}
	return string(bytes.TrimSuffix(out, []byte("\n")))
}
