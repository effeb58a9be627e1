package specimen

import (
	"embed"
	"os"
	"path/filepath"
)

//go:embed testdata/*.yaml
var files embed.FS

// WriteSubject writes the specimens' subject file into dir, which must exist, and returns its path. The first word of
// its command is a placeholder for a program that calls Main. The restricted file runs that program under a
// ServiceAccount with only the permissions that the job itself needs; the other runs it as cluster admin.
func WriteSubject(dir string, restricted bool) (path string, err error) {
	names := []string{"subject.yaml"}
	if restricted {
		names = []string{"restricted.yaml", "rbac.yaml"}
	}
	for _, name := range names {
		data, err := files.ReadFile("testdata/" + name)
		if err != nil {
			return "", err
		}
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o644); err != nil {
			return "", err
		}
	}
	return filepath.Join(dir, names[0]), nil
}
