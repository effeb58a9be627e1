package main

import (
	"github.com/spf13/cobra"

	"github.com/kubechurn/kubechurn/internal/harness/report"
	"github.com/kubechurn/kubechurn/internal/harness/report/story"
)

func explainCommand() *cobra.Command {
	var filter story.Filter
	cmd := &cobra.Command{
		Use:   "explain FOLDER [SCENARIO]",
		Short: "Print a saved history, with steps, requests, faults and log lines on one clock",
		Example: `  kubechurn explain kubechurn-out
  kubechurn explain kubechurn-out write-outage --all --namespace team-a --process manager`,
		Args: cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return report.Explain(cmd.OutOrStdout(), args[0], append(args, "")[1], filter)
		},
	}
	cmd.Flags().StringVar(&filter.Namespace, "namespace", "", "hide what is about any namespace but this `NAME`")
	cmd.Flags().StringVar(&filter.Process, "process", "", "hide every process but this `NAME`")
	cmd.Flags().BoolVar(&filter.All, "all", false, "print every event, and not only the few dozen that bear on the first violation")
	return cmd
}
