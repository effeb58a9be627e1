package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kubechurn/kubechurn/internal/controller/reference"
	"github.com/kubechurn/kubechurn/internal/harness/campaign/suite"
	"github.com/kubechurn/kubechurn/internal/harness/plane/cluster"
	"github.com/kubechurn/kubechurn/internal/harness/report"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// subjectFlags choose what is tested.
type subjectFlags struct{ file, bug string }

func (f *subjectFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.file, "subject", "", "subject `FILE` of the controller to test (default: the reference controller)")
	cmd.Flags().StringVar(&f.bug, "bug", "", "test the reference controller with the historic bug of this `NAME`")
	cmd.MarkFlagsMutuallyExclusive("subject", "bug")
	_ = cmd.MarkFlagFilename("subject", "yaml", "yml", "json")
	_ = cmd.RegisterFlagCompletionFunc("bug", cobra.FixedCompletions(bugNames(), cobra.ShellCompDirectiveNoFileComp))
}

// load refuses an empty value, as from an unset shell variable, which would silently test the reference controller.
func (f *subjectFlags) load(cmd *cobra.Command) (*subject.Subject, error) {
	switch {
	case cmd.Flags().Changed("subject") && f.file == "", cmd.Flags().Changed("bug") && f.bug == "":
		return nil, errors.New("--subject and --bug need a value")
	case f.file == "":
		return referenceSubject(f.bug)
	}
	s, err := subject.Load(f.file)
	if err != nil {
		return nil, err
	}
	return s, checkRunnable(s)
}

func checkRunnable(s *subject.Subject) error {
	switch {
	case len(s.Processes) == 0:
		return fmt.Errorf("%s:1: processes is missing: only the Go API can do without", s.File)
	case len(s.UnderTest()) == 0:
		return fmt.Errorf("%s:1: every process is a helper, so there is nothing to test", s.File)
	}
	return nil
}

func (f subjectFlags) replayCommand(file string) string {
	command := "kubechurn run " + report.ShellWord(file)
	switch {
	case f.file != "":
		command += " --subject " + report.ShellWord(f.file)
	case f.bug != "":
		command += " --bug " + f.bug
	}
	return command
}

func (f subjectFlags) output(cmd *cobra.Command, dir string) suite.Output {
	return suite.Output{Terminal: cmd.OutOrStdout(), Dir: dir, ReplayCommand: f.replayCommand}
}

// referenceSubject reads the reference controller's subject file like any other, and has it run this executable.
func referenceSubject(bugName string) (*subject.Subject, error) {
	var extraArgs []string
	if bugName != "" {
		bug, err := findBug(bugName)
		if err != nil {
			return nil, err
		}
		extraArgs = append([]string{"--bug=" + bug.Name}, bug.Flags...)
	}
	s, err := loadEmbeddedSubject()
	if err != nil {
		return nil, environmentError(err)
	}
	executable, err := os.Executable()
	if err != nil {
		return nil, environmentError(err)
	}
	for i, process := range s.Processes {
		s.Processes[i].Command = slices.Concat([]string{strings.ReplaceAll(executable, "$(", "$$(")}, process.Command[1:], extraArgs)
	}
	return s, nil
}

func loadEmbeddedSubject() (*subject.Subject, error) {
	dir, remove, err := cluster.TempDir("reference")
	if err != nil {
		return nil, err
	}
	defer remove()
	path, err := reference.WriteSubject(dir)
	if err != nil {
		return nil, err
	}
	s, err := subject.Load(path)
	if err == nil {
		s.File, s.Dir = "", os.TempDir()
	}
	return s, err
}

func findBug(name string) (reference.Bug, error) {
	for _, bug := range reference.Bugs() {
		if bug.Name == name {
			return bug, nil
		}
	}
	return reference.Bug{}, fmt.Errorf("unknown bug %q: there are %s", name, strings.Join(bugNames(), ", "))
}

func bugNames() []string {
	var names []string
	for _, bug := range reference.Bugs() {
		names = append(names, bug.Name)
	}
	return names
}
