package scaffold

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// How many levels of folders are searched.
const (
	manifestDepth = 3
	programDepth  = 5
)

// asideFolders hold other people's code, or nothing that is deployed.
var asideFolders = []string{"vendor", "node_modules", "third_party", "test", "tests", "e2e", "testdata", "example", "examples", "docs", "hack", "tools"}

// folders lists the project's folders that may hold manifests or programs, relative to dir. It does not enter charts.
func folders(dir string, depth int) (found []string) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(relative string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil
		}
		if relative == "." {
			found = append(found, relative)
			return nil
		}
		if slices.Contains(asideFolders, entry.Name()) || entry.Name()[0] == '.' || strings.Count(relative, "/") >= depth {
			return fs.SkipDir
		}
		if found = append(found, relative); has(filepath.Join(dir, relative), "Chart.yaml") {
			return fs.SkipDir
		}
		return nil
	})
	return found
}

func has(dir, file string) bool {
	_, err := os.Stat(filepath.Join(dir, file))
	return err == nil
}
