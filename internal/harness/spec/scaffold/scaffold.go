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
	"text/template"

	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile"
)

const fileName = "kubechurn.yaml"

//go:embed kubechurn.yaml.tmpl
var subjectTemplate string

// Write creates kubechurn.yaml in dir, filled in from a kubebuilder layout if there is one.
// It never overwrites: if the file is there, the error wraps fs.ErrExist.
func Write(dir string) (path string, err error) {
	path = filepath.Join(dir, fileName)
	if _, err := os.Lstat(path); err == nil {
		return "", fmt.Errorf("%s: %w, and was left as it is", path, fs.ErrExist)
	}
	content, err := render(inspect(dir))
	if err != nil {
		return "", err
	}
	if _, err := subject.Parse(path, dir, content); err != nil {
		return "", fmt.Errorf("nothing was written, because the file would not load: %w", err)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return "", err
	}
	_, err = f.Write(content)
	if err = errors.Join(err, f.Close()); err != nil {
		return "", errors.Join(err, os.Remove(path))
	}
	return path, nil
}

func render(p project) ([]byte, error) {
	t, err := template.New(fileName).Funcs(template.FuncMap{"yaml": yamlfile.Inline, "item": listItem}).Parse(subjectTemplate)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = t.Execute(&out, p)
	return out.Bytes(), err
}

// listItem writes a value as the only item of an indented list.
func listItem(indent int, value any) string {
	var out []byte
	for line := range bytes.Lines(yamlfile.Print(yamlfile.Encode("", []any{value}))) {
		out = append(append(out, bytes.Repeat([]byte(" "), indent)...), line...)
	}
	return string(bytes.TrimSuffix(out, []byte("\n")))
}
