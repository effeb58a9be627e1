package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kubechurn/kubechurn/internal/harness/report"
	"github.com/kubechurn/kubechurn/internal/harness/report/digest"
	"github.com/kubechurn/kubechurn/internal/harness/report/plain"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/userfile"
	"github.com/kubechurn/kubechurn/internal/harness/spec/waiver"
)

func waiveCommand() *cobra.Command {
	var subjectFile, reason string
	cmd := &cobra.Command{
		Use:   "waive FOLDER",
		Short: "Add a run's findings to the subject file's waivers, each for the scenarios in which it showed",
		Example: `  kubechurn waive kubechurn-out
  kubechurn waive kubechurn-out --reason "tracked upstream"`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if strings.TrimSpace(reason) == "" {
				return errors.New("--reason needs a value")
			}
			run, err := report.Load(args[0])
			if err != nil {
				return err
			}
			if run.SubjectFile == "" {
				return fmt.Errorf("%s: this run is of the reference controller, or of an earlier release with other IDs: run your subject again", args[0])
			}
			findings, _ := digest.Findings(run)
			return waive(cmd, cmp.Or(subjectFile, run.SubjectFile), findings, reason)
		},
	}
	cmd.Flags().StringVar(&subjectFile, "subject", "", "subject `FILE` to change (default: the one that the run was given)")
	cmd.Flags().StringVar(&reason, "reason", waiver.DefaultReason, "`TEXT` that says why the new findings are tolerated")
	_ = cmd.MarkFlagFilename("subject", "yaml", "yml", "json")
	return cmd
}

func waive(cmd *cobra.Command, file string, findings []result.Finding, reason string) error {
	var changes []waiver.Change
	if err := userfile.Update(file, func(content []byte) (edited []byte, err error) {
		edited, changes, err = waiver.Add(file, content, findings, reason)
		return edited, err
	}); err != nil {
		return err
	}
	for _, change := range changes {
		what := "waived in"
		if !change.IsNew {
			what = "now also waived in"
		}
		cmd.Println(plain.Line(fmt.Sprintf("%s %s %s: %s", change.Finding.ID, what, strings.Join(change.Scenarios, ", "), change.Finding.Summary)))
	}
	added := len(slices.DeleteFunc(slices.Clone(changes), func(c waiver.Change) bool { return !c.IsNew }))
	cmd.Println(plain.Line(fmt.Sprintf("%s: %s added, %d extended", file, plain.Count(added, "waiver", "waivers"), len(changes)-added)))
	return nil
}
