package programs

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile"
)

// recipe is one place where the project builds a Go package. Its texts may hold the marks unset and computed.
type recipe struct {
	// file is relative to the project.
	file string
	// dir is where the build changes to, and target is the package, file or pattern that it names there.
	dir, target  string
	output, tags string
}

var (
	dockerfile  = regexp.MustCompile(`(?i)^(docker|container)file|\.dockerfile$`)
	releaseFile = regexp.MustCompile(`^\.?(ko|goreleaser)\.ya?ml$`)
	makefile    = regexp.MustCompile(`^((GNU)?[Mm]akefile|.*\.mk)$`)
	buildScript = regexp.MustCompile(`build.*\.sh$`)

	// specialBuild matches the name of a file, make target, release or tag that is not for the program as it ships.
	specialBuild = regexp.MustCompile(`(?i)(^|[^a-z])(tests?|e2e|debug|dev|cover|coverage|race|fips|windows)([^a-z]|$)`)
)

// recipesIn lists those that make an image or a release first, since they build what runs in a cluster.
func recipesIn(dir string, folders []string) (recipes []recipe) {
	var files []string
	for _, folder := range append(slices.Clone(folders), "hack") {
		entries, _ := os.ReadDir(filepath.Join(dir, folder))
		for _, entry := range entries {
			if !entry.IsDir() && !specialBuild.MatchString(entry.Name()) {
				files = append(files, path.Join(folder, entry.Name()))
			}
		}
	}
	named := func(name *regexp.Regexp) []string {
		return slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !name.MatchString(path.Base(file)) })
	}
	for _, file := range named(dockerfile) {
		recipes = append(recipes, commandsIn(file, read(dir, file), variables{})...)
	}
	for _, file := range named(releaseFile) {
		recipes = append(recipes, releasesIn(file, read(dir, file))...)
	}
	// The top Makefile and the .mk files include each other, so they share their variables.
	shared := variables{}
	isShared := func(file string) bool { return path.Dir(file) == "." || path.Ext(file) == ".mk" }
	for _, file := range named(makefile) {
		if isShared(file) {
			shared.read(read(dir, file))
		}
	}
	for _, file := range slices.Concat(named(makefile), named(buildScript)) {
		known := variables{}
		if makefile.MatchString(path.Base(file)) && isShared(file) {
			known = shared
		}
		recipes = append(recipes, commandsIn(file, read(dir, file), known)...)
	}
	return recipes
}

// releasesIn reads the builds of ko or GoReleaser, which have the same keys.
func releasesIn(file, text string) (recipes []recipe) {
	documents, _ := yamlfile.Documents(file, []byte(text))
	if len(documents) == 0 || documents[0].Get("builds") == nil {
		return nil
	}
	for _, build := range documents[0].Get("builds").Children {
		tags := strings.Join(texts(build.Get("tags")), ",") + "," + tagsIn(strings.Join(texts(build.Get("flags")), " "))
		if !specialBuild.MatchString(build.TextAt("id")) {
			recipes = append(recipes, recipe{
				file: file, dir: build.TextAt("dir"), target: build.TextAt("main"),
				output: goTemplate.ReplaceAllString(build.TextAt("binary"), computed), tags: goTemplate.ReplaceAllString(tags, computed),
			})
		}
	}
	return recipes
}

var goTemplate = regexp.MustCompile(`\{\{.*\}\}`)

// texts reads a scalar or a list of them.
func texts(n *yamlfile.Node) (all []string) {
	if n == nil {
		return nil
	}
	for _, item := range append([]*yamlfile.Node{n}, n.Children...) {
		all = append(all, item.Text)
	}
	return all
}
