package programs

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// isPattern is true of a recipe that may build several packages.
func (r recipe) isPattern() bool {
	return strings.Contains(r.dir+r.folder(), unset) || strings.HasSuffix(r.target, "...")
}

func (r recipe) folder() string {
	if strings.HasSuffix(r.target, ".go") {
		return path.Dir(r.target)
	}
	return r.target
}

// programsAmong returns the programs that the recipe builds. Its paths are relative to its file. If they lead to no
// program there, they are taken as relative to the project, from where a Dockerfile, script or .mk file is often used.
func (r recipe) programsAmong(all []*Program) []*Program {
	wanted := path.Join(".", r.dir, r.folder())
	// A variable in front of a path, as in $(CURDIR)/cmd/manager, is usually the project's folder.
	if first, rest, isLonger := strings.Cut(wanted, "/"); isLonger && strings.Trim(first, unset) == "" {
		wanted = rest
	}
	under := func(base string) []*Program {
		return slices.DeleteFunc(slices.Clone(all), func(p *Program) bool {
			return !fits(path.Join(base, wanted), p.Folder) && (p.ImportPath == "" || p.ImportPath != r.folder())
		})
	}
	if found := under(path.Dir(r.file)); len(found) > 0 || path.Base(r.file) == "Makefile" {
		return found
	}
	return under(".")
}

func fits(pattern, folder string) bool {
	if tree, isTree := strings.CutSuffix(pattern, "..."); isTree {
		return strings.HasPrefix(folder+"/", tree)
	}
	matches, _ := path.Match(pattern, folder)
	return matches || strings.Trim(pattern, unset) == ""
}

var (
	buildTag       = regexp.MustCompile(`^[\w.]+$`)
	platformSuffix = regexp.MustCompile(`[-_.]?(\*|[-_.](linux|darwin|windows)).*`)
)

// follow takes the program's names from the recipes that build it, and its tags from the first of those that has any.
// A pattern counts only if no recipe names the program.
func (p *Program) follow(own []recipe) {
	own = slices.DeleteFunc(own, func(r recipe) bool { return specialBuild.MatchString(r.tags) })
	if slices.ContainsFunc(own, func(r recipe) bool { return !r.isPattern() }) {
		own = slices.DeleteFunc(own, recipe.isPattern)
	}
	for _, r := range own {
		_, output := path.Split(r.output)
		if output = platformSuffix.ReplaceAllString(output, ""); output != "" && !r.isPattern() && !slices.Contains(p.Outputs, output) {
			p.Outputs = append(p.Outputs, output)
		}
		tags := slices.DeleteFunc(strings.Fields(strings.ReplaceAll(r.tags, ",", " ")), func(tag string) bool { return !buildTag.MatchString(tag) })
		if isUnknown := strings.Contains(r.tags, computed); p.TagsFrom == "" && (len(tags) > 0 || isUnknown) {
			p.Tags, p.TagsFrom, p.TagsUnknown = tags, r.file, isUnknown
		}
	}
}

var entrypointLine = regexp.MustCompile(`(?m)^ENTRYPOINT[\s\["']+([^\s"',\]]+)`)

// entrypoint returns the name of the executable that the last stage of the top Dockerfile starts, or "".
func entrypoint(dir string) string {
	lines := entrypointLine.FindAllStringSubmatch(read(dir, "Containerfile")+"\n"+read(dir, "Dockerfile"), -1)
	if len(lines) == 0 {
		return ""
	}
	return path.Base(lines[len(lines)-1][1])
}
