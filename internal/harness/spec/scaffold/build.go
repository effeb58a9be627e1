package scaffold

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scaffold/programs"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// Build is the go command that makes one of the subject's programs.
type Build struct {
	// Program is the executable, as the subject file names it.
	Program string
	// Args are those of go, which is run in the project's folder.
	Args []string

	of *programs.Program
}

// Builds returns the commands for the programs that Write puts into the subject file for dir.
func Builds(dir string) []*Build { return inspect(dir).builds }

var plainWord = regexp.MustCompile(`^[\w./,-]+$`)

// String returns the command as it is typed into a shell.
func (b *Build) String() string {
	command := "go"
	for _, arg := range b.Args {
		if !plainWord.MatchString(arg) {
			arg = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
		command += " " + arg
	}
	return command
}

func executablePath(name string) string { return "./bin/" + name }

func packageOf(p *programs.Program) string { return strings.TrimSuffix("./"+p.Folder, "/.") }

// buildOf returns the program's build if it has one, or else a new one under a name that no other has.
func (p *project) buildOf(program *programs.Program, name string) *Build {
	if at := slices.IndexFunc(p.builds, func(b *Build) bool { return b.of == program }); at >= 0 {
		return p.builds[at]
	}
	executable := executablePath(scenario.NameOfFile(name + ".yaml"))
	if slices.ContainsFunc(p.builds, func(b *Build) bool { return b.Program == executable }) {
		executable += fmt.Sprint("-", len(p.builds)+1)
	}
	return &Build{Program: executable, Args: program.BuildArgs(executable), of: program}
}

// build is buildOf for a program that the subject needs. The first time, it says where the tags come from.
func (p *project) build(program *programs.Program, name string, to *remarks) *Build {
	b := p.buildOf(program, name)
	if slices.Contains(p.builds, b) {
		return b
	}
	p.builds = append(p.builds, b)
	if program.TagsUnknown {
		to.todo("%s computes build tags for %s. Add those that it needs to the build command.", program.TagsFrom, b.Program)
	} else if program.TagsFrom != "" {
		to.guessed("the build tags are those in %s.", program.TagsFrom)
	}
	return b
}
