package main

import (
	"cmp"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile"
)

func checksCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "checks [ID]",
		Short: "List the checks, or say how one judges",
		Long: "Without an ID, list the checks and what each asks of a controller.\n\n" +
			"With the ID of a check or of a finding, say how that check judges: its thresholds and excuses,\n" +
			"what it cannot see, and the usual fix.",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: check.IDs(),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return environmentError(listChecks(cmd.OutOrStdout()))
			}
			return printCheckHelp(cmd.OutOrStdout(), args[0])
		},
	}
}

func listChecks(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, id := range check.IDs() {
		fmt.Fprintf(table, "%s\t%s\n", id, check.Promise(id))
	}
	if err := table.Flush(); err != nil {
		return err
	}
	_, err := fmt.Fprintf(w, "%skubechurn checks ID says how one check judges.\n", check.Overview())
	return err
}

// printCheckHelp also takes a finding's ID, since that is what a user has at hand after a failure.
func printCheckHelp(w io.Writer, id string) error {
	text, found := check.Help(cmp.Or(result.CheckOfFinding(id), id))
	if !found {
		return fmt.Errorf("there is no check %q%s", id, yamlfile.Suggest(id, check.IDs()))
	}
	_, err := io.WriteString(w, text)
	return environmentError(err)
}
