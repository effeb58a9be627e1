package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"github.com/kubechurn/kubechurn/internal/harness/campaign/sample"
	"github.com/kubechurn/kubechurn/internal/harness/campaign/trial"
	"github.com/kubechurn/kubechurn/internal/harness/report"
	"github.com/kubechurn/kubechurn/internal/harness/report/plain"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scaffold"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

func initCommand() *cobra.Command {
	var sampleFiles []string
	cmd := &cobra.Command{
		Use:   "init [DIR]",
		Short: "Write a commented subject file, filled in from the project's kustomization or chart",
		Example: `  kubechurn init
  kubechurn init --sample config/samples/greeting.yaml
  kubechurn init --sample small.yaml --sample large.yaml`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := append(args, ".")[0]
			if cmd.Flags().Changed("sample") {
				return initFromSample(cmd, dir, sampleFiles)
			}
			path, err := writeSubject(cmd, dir)
			if err == nil {
				cmd.Printf("Wrote %s. Fill it in, then run: kubechurn run --subject %s\n", path, report.ShellWord(path))
			}
			return err
		},
	}
	cmd.Flags().StringArrayVar(&sampleFiles, "sample", nil,
		"run the controller with the objects in `FILE` as a tenant's input, and write the probe from what it makes; further samples become its changes")
	return cmd
}

// writeSubject writes a new subject file, and prints what was guessed and what is still needed.
func writeSubject(cmd *cobra.Command, dir string) (path string, err error) {
	if path, err = scaffold.Write(dir); err != nil {
		return "", err
	}
	remarks, err := scaffold.Remarks(path)
	for _, remark := range remarks {
		cmd.Println(plain.Line(remark))
	}
	return path, err
}

// initFromSample runs the controller on a sample, and writes what it did as a probe. If the controller does not start,
// the new subject file stays, so that the user can correct it and try again.
func initFromSample(cmd *cobra.Command, dir string, sampleFiles []string) error {
	given, err := scaffold.ReadSample(sampleFiles[0])
	if err == nil {
		err = given.ExportSecrets()
	}
	var further [][]scenario.Object
	for _, file := range sampleFiles[1:] {
		other, readErr := scaffold.ReadSample(file)
		// Their Secrets would need variables of their own.
		further = append(further, slices.DeleteFunc(other.Inputs, func(input scenario.Object) bool { return input["kind"] == "Secret" }))
		err = errors.Join(err, readErr)
	}
	if err != nil {
		return err
	}
	if _, err := writeSubject(cmd, dir); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	draft, err := scaffold.OpenDraft(dir, given)
	if err == nil {
		err = checkRunnable(draft.Subject)
	}
	if err != nil {
		return err
	}
	if err := buildIfMissing(cmd, draft.Subject); err != nil {
		return environmentError(err)
	}
	env, err := trial.Start(cmd.Context(), cmd.OutOrStdout())
	if err != nil {
		return environmentError(err)
	}
	cmd.Printf("Trying %s with the sample:\n", draft.Path)
	probe, err := sample.Learn(cmd.Context(), env, draft.Subject, given.Inputs, cmd.OutOrStdout(), further...)
	if err = errors.Join(err, env.Stop()); err != nil {
		return environmentError(err)
	}
	if err := draft.Add(probe); err != nil {
		return err
	}
	cmd.Printf("Wrote the probe into %s. Now run: kubechurn run --subject %s\n", draft.Path, report.ShellWord(draft.Path))
	if len(given.Secrets) > 0 {
		cmd.Println("The values of the sample's Secrets are not in the file. First set these environment variables:")
	}
	for _, value := range given.Secrets {
		cmd.Printf("  %s to %s\n", value.Variable, plain.Line(value.Place))
	}
	return nil
}

// buildIfMissing builds each program that is missing. It leaves alone a command that the user has changed.
func buildIfMissing(cmd *cobra.Command, s *subject.Subject) error {
	builds := sync.OnceValue(func() []*scaffold.Build { return scaffold.Builds(s.Dir) })
	for _, p := range s.Processes {
		if _, err := os.Stat(filepath.Join(s.Dir, p.Command[0])); err == nil {
			continue
		}
		at := slices.IndexFunc(builds(), func(b *scaffold.Build) bool { return b.Program == p.Command[0] })
		if at < 0 {
			continue
		}
		build := exec.CommandContext(cmd.Context(), "go", builds()[at].Args...)
		build.Dir, build.Stdout, build.Stderr = s.Dir, cmd.OutOrStdout(), cmd.ErrOrStderr()
		cmd.Printf("Running %s\n", plain.Line(builds()[at].String()))
		if err := build.Run(); err != nil {
			return fmt.Errorf("building the controller: %w", err)
		}
	}
	return nil
}
