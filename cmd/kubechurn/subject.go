package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kubechurn/kubechurn/internal/controller/podstub"
	"github.com/kubechurn/kubechurn/internal/controller/reference"
	"github.com/kubechurn/kubechurn/internal/harness/campaign/suite"
	"github.com/kubechurn/kubechurn/internal/harness/plane/cluster"
	"github.com/kubechurn/kubechurn/internal/harness/report"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scaffold"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// subjectFlags choose what is tested. After load, file is empty only if that is the reference controller.
type subjectFlags struct {
	file, bug string
	reference bool
}

func (f *subjectFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.file, "subject", "", "subject `FILE` of the controller to test (default: ./"+scaffold.FileName+" if it is there, or else the reference controller)")
	cmd.Flags().BoolVar(&f.reference, "reference", false, "test the reference controller")
	cmd.Flags().StringVar(&f.bug, "bug", "", "test the reference controller with the historic bug of this `NAME`")
	cmd.MarkFlagsMutuallyExclusive("subject", "bug")
	cmd.MarkFlagsMutuallyExclusive("subject", "reference")
	_ = cmd.MarkFlagFilename("subject", "yaml", "yml", "json")
	_ = cmd.RegisterFlagCompletionFunc("bug", cobra.FixedCompletions(bugNames(), cobra.ShellCompDirectiveNoFileComp))
}

// load reads the subject that the flags choose. An empty value, as from an unset shell variable, is an error, because
// it would silently test another subject.
func (f *subjectFlags) load(cmd *cobra.Command) (*subject.Subject, error) {
	if cmd.Flags().Changed("subject") && f.file == "" || cmd.Flags().Changed("bug") && f.bug == "" {
		return nil, errors.New("--subject and --bug need a value")
	}
	if f.file == "" && f.bug == "" && !f.reference {
		// An unreadable file or a broken link must give an error, and not fall back to the reference controller.
		if _, err := os.Lstat(scaffold.FileName); !errors.Is(err, fs.ErrNotExist) {
			f.file = scaffold.FileName
		}
	}
	if f.file == "" {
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

// replayCommand returns the command that runs a saved failure again. It always names the subject,
// since the default depends on the folder in which the command is run.
func (f subjectFlags) replayCommand(file string) string {
	command := "kubechurn run " + report.ShellWord(file)
	switch {
	case f.bug != "":
		return command + " --bug " + f.bug
	case f.file == "":
		return command + " --reference"
	}
	// A scenario with an absolute path is found from any folder, so the subject must be too.
	if absolute, err := filepath.Abs(f.file); err == nil && filepath.IsAbs(file) {
		f.file = absolute
	}
	return command + " --subject " + report.ShellWord(f.file)
}

func (f subjectFlags) output(cmd *cobra.Command, dir string) suite.Output {
	return suite.Output{Terminal: cmd.OutOrStdout(), Dir: dir, ReplayCommand: f.replayCommand, SubjectFile: f.file}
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
	// The helper that answers for the Pods is this program too, so it need not be started for each scenario.
	s.Processes = slices.DeleteFunc(s.Processes, func(p subject.Process) bool { return p.Helper })
	s.PodHandler, s.PodHandlerURL = &podstub.Handler{}, ""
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
