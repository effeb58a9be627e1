package yamlfile

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// FilesIn lists a folder's YAML and JSON files in name order, and passes over hidden ones.
// With subfolders it also follows links to folders, and reads each folder once, however many ways lead to it.
func FilesIn(dir string, subfolders bool) ([]string, error) {
	l := lister{subfolders: subfolders}
	err := l.list(dir)
	return l.files, err
}

type lister struct {
	subfolders bool
	visited    []os.FileInfo
	files      []string
}

func (l *lister) list(dir string) error {
	folder, err := os.Stat(dir)
	if err != nil {
		return pathError(dir, err)
	}
	if slices.ContainsFunc(l.visited, func(other os.FileInfo) bool { return os.SameFile(folder, other) }) {
		return nil
	}
	l.visited = append(l.visited, folder)
	entries, err := os.ReadDir(dir)
	if err != nil {
		return pathError(dir, err)
	}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			if err := l.add(filepath.Join(dir, entry.Name())); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *lister) add(path string) error {
	isYAML := slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
	switch info, err := os.Stat(path); {
	case err != nil && (isYAML || l.subfolders):
		// A broken link may have been meant to lead to a folder.
		return pathError(path, err)
	case err != nil:
	case info.IsDir() && l.subfolders:
		return l.list(path)
	case !info.IsDir() && isYAML:
		l.files = append(l.files, path)
	}
	return nil
}
