package scaffold

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var packageMain = regexp.MustCompile(`(?m)^package main\b`)

func has(dir, file string) bool {
	_, err := os.Stat(filepath.Join(dir, file))
	return err == nil
}

// goSource joins the files of one package, without its tests.
func goSource(dir string) (source string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".go") && !strings.HasSuffix(entry.Name(), "_test.go") {
			text, _ := os.ReadFile(filepath.Join(dir, entry.Name()))
			source += string(text)
		}
	}
	return source
}

// mainPackage returns the Go package that is likeliest to be the program of one of those names, or "".
func mainPackage(dir string, names ...string) string {
	mains := slices.DeleteFunc(folders(dir), func(folder string) bool {
		isUsualPlace := folder == "." || folder == "cmd" || filepath.Dir(folder) == "cmd"
		return !isUsualPlace || !packageMain.MatchString(goSource(filepath.Join(dir, folder)))
	})
	if len(mains) == 0 {
		return ""
	}
	chosen := likeliest(mains, filepath.Base)
	if at := slices.IndexFunc(mains, func(folder string) bool { return slices.Contains(names, filepath.Base(folder)) }); at >= 0 {
		chosen = mains[at]
	}
	return strings.TrimSuffix("./"+chosen, "/.")
}

// flagsIn returns a function that reports whether the package's source has a word in quotes, as it would for the name
// of a flag or a variable.
func flagsIn(dir, mainPackage string) func(string) bool {
	source := goSource(filepath.Join(dir, mainPackage))
	return func(word string) bool { return strings.Contains(source, `"`+word+`"`) }
}
