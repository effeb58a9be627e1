// Package programs finds the Go programs of a project, and how the project builds them. It reads files and runs nothing.
package programs

import (
	"go/ast"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile"
)

// Program is a main package.
type Program struct {
	// Folder is relative to the project, and so is Module, the folder of its go.mod.
	Folder, Module string
	// ImportPath is "" if no go.mod was found.
	ImportPath string
	// Outputs are the names that the project's builds give to the executable.
	Outputs []string
	// Tags are the build tags that the file TagsFrom gives it. TagsUnknown is set if that file computes some more.
	Tags        []string
	TagsFrom    string
	TagsUnknown bool
	// IsEntrypoint is set if the image of the project's top Dockerfile starts it.
	IsEntrypoint bool
}

// Find returns the programs in those folders of the project in dir.
func Find(dir string, folders []string) (found []*Program) {
	for _, folder := range folders {
		if !isMain(filepath.Join(dir, folder)) {
			continue
		}
		p := &Program{Folder: folder, Module: "."}
		for module := folder; ; module = path.Dir(module) {
			if name := ModulePath(filepath.Join(dir, module)); name != "" {
				inside, _ := filepath.Rel(module, folder)
				p.Module, p.ImportPath = module, path.Join(name, inside)
			}
			if p.ImportPath != "" || module == "." {
				break
			}
		}
		found = append(found, p)
	}
	recipes := map[*Program][]recipe{}
	for _, r := range recipesIn(dir, folders) {
		for _, p := range r.programsAmong(found) {
			recipes[p] = append(recipes[p], r)
		}
	}
	started := entrypoint(dir)
	for _, p := range found {
		p.follow(recipes[p])
		p.IsEntrypoint = started == path.Base(p.Folder) || slices.Contains(p.Outputs, started)
	}
	return found
}

// ModulePath returns the path of the module in dir, or "" if there is none.
func ModulePath(dir string) string { return modfile.ModulePath([]byte(read(dir, "go.mod"))) }

// read returns "" for a file that cannot be read.
func read(dir, file string) string {
	data, _ := yamlfile.ReadFile(filepath.Join(dir, file), yamlfile.MaxFileSize)
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

// Source returns the text of each Go file in dir, without the tests.
func Source(dir string) (files []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".go") && !strings.HasSuffix(entry.Name(), "_test.go") {
			files = append(files, read(dir, entry.Name()))
		}
	}
	return files
}

func isMain(dir string) bool {
	return slices.ContainsFunc(Source(dir), func(text string) bool {
		file, err := parser.ParseFile(token.NewFileSet(), "", text, parser.PackageClauseOnly|parser.ParseComments)
		return err == nil && file.Name.Name == "main" && !isSetAside(file)
	})
}

// isSetAside recognises generators, lists of tools and Mage's files by their customary build constraints.
func isSetAside(file *ast.File) bool {
	for _, group := range file.Comments {
		for _, comment := range group.List {
			if expr, err := constraint.Parse(comment.Text); err == nil && slices.Contains([]string{"ignore", "tools", "generate", "mage"}, expr.String()) {
				return true
			}
		}
	}
	return false
}

// BuildArgs returns the arguments with which go, run in the project's folder, builds the program as output.
func (p *Program) BuildArgs(output string) []string {
	args := []string{"build"}
	if p.Module != "." {
		args = append(args, "-C", p.Module)
	}
	if len(p.Tags) > 0 {
		args = append(args, "-tags", strings.Join(p.Tags, ","))
	}
	// All three paths are relative, so Rel cannot fail.
	output, _ = filepath.Rel(p.Module, output)
	inside, _ := filepath.Rel(p.Module, p.Folder)
	return append(args, "-o", output, strings.TrimSuffix("./"+inside, "/."))
}
