package scaffold

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/module"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scaffold/programs"
)

// codebase is a project's Go programs, and the names under which it may publish them.
type codebase struct {
	dir      string
	programs []*programs.Program
	// names are those of the project, in lower case: of its folder or PROJECT file, and of its module.
	names []string
	// owner is the part of the module's path after the host, if more follows it.
	owner string
}

func readCodebase(dir, name string) *codebase {
	c := &codebase{dir: dir, programs: programs.Find(dir, folders(dir, programDepth)), names: []string{strings.ToLower(name)}}
	if modulePath, _, _ := module.SplitPathVersion(strings.ToLower(programs.ModulePath(dir))); modulePath != "" {
		c.names = append(c.names, path.Base(modulePath))
		if parts := strings.Split(modulePath, "/"); len(parts) > 2 {
			c.owner = parts[1]
		}
	}
	return c
}

func (c *codebase) isName(name string) bool { return slices.Contains(c.names, name) }

// shorten removes the project's name from the front of another, as in echo-webhook.
func (c *codebase) shorten(name string) string {
	for _, own := range slices.SortedFunc(slices.Values(c.names), func(a, b string) int { return len(b) - len(a) }) {
		if short, isCut := strings.CutPrefix(name, own+"-"); isCut && short != "" {
			return short
		}
	}
	return name
}

// namesOf returns what a program may be called in a manifest. One in . or cmd has the names of its module or project.
func (c *codebase) namesOf(p *programs.Program) []string {
	folder := p.Folder
	if path.Base(folder) == "cmd" {
		folder = path.Dir(folder)
	}
	if folder == "." {
		return slices.Concat(c.names, p.Outputs)
	}
	return append([]string{path.Base(folder)}, p.Outputs...)
}

var notAlphanumeric = regexp.MustCompile(`[^a-z0-9]`)

// named returns the program of that name, or else one whose name differs only by the project's or by punctuation.
func (c *codebase) named(name string) *programs.Program {
	exact := func(name string) string { return name }
	loose := func(name string) string {
		return notAlphanumeric.ReplaceAllString(c.shorten(strings.ToLower(name)), "")
	}
	for _, form := range []func(string) string{exact, loose} {
		if p := likeliestProgram(c.programs, func(p *programs.Program) bool {
			return slices.ContainsFunc(c.namesOf(p), func(own string) bool { return form(own) == form(name) })
		}); p != nil {
			return p
		}
	}
	return nil
}

// likeliestProgram picks, from those that fit, the one that is likeliest to be a controller. It returns nil if none fits.
func likeliestProgram(all []*programs.Program, fits func(*programs.Program) bool) *programs.Program {
	all = slices.DeleteFunc(slices.Clone(all), func(p *programs.Program) bool { return !fits(p) })
	if len(all) == 0 {
		return nil
	}
	weight := func(p *programs.Program) int {
		isUsualPlace := p.Folder == "." || p.Folder == "cmd" || path.Dir(p.Folder) == "cmd"
		return weigh(p.IsEntrypoint, isUsualPlace)*len(controllerWords) - unlikeness(path.Base(p.Folder))
	}
	return slices.MaxFunc(all, func(a, b *programs.Program) int { return weight(a) - weight(b) })
}

var controllerWords = []string{"controller-manager", "controller", "manager", "operator", ""}

// unlikeness is lowest for a name that is most like a controller's.
func unlikeness(name string) int {
	return slices.IndexFunc(controllerWords, func(word string) bool { return strings.HasSuffix(name, word) })
}

// flagsOf returns a function that reports whether the source in a folder has a word in quotes, as it would for the
// name of a flag or a variable.
func (c *codebase) flagsOf(folder string) func(string) bool {
	source := strings.Join(programs.Source(path.Join(c.dir, folder)), "\n")
	return func(word string) bool { return strings.Contains(source, `"`+word+`"`) }
}
