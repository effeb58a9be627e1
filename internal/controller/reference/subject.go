package reference

import (
	"embed"
	"io/fs"
	"os"
	"path/filepath"
)

//go:embed subject
var subjectFiles embed.FS

// WriteSubject writes the CRDs, the RBAC and the subject files into dir, replacing earlier copies,
// and returns the path of subject.yaml. Beside it, subject-split.yaml runs a process per component.
func WriteSubject(dir string) (path string, err error) {
	files, err := fs.Sub(subjectFiles, "subject")
	if err != nil {
		return "", err
	}
	err = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() {
			return os.MkdirAll(filepath.Join(dir, name), 0o755)
		}
		content, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(dir, name), content, 0o644)
	})
	if err != nil {
		return "", err
	}
	return filepath.Join(dir, "subject.yaml"), nil
}
