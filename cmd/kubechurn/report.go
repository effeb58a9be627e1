package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/kubechurn/kubechurn/internal/harness/report"
)

func reportCommand() *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:   "report FOLDER...",
		Short: "Write a saved run's reports again, or merge its shards, and exit as that run would",
		Example: `  kubechurn report kubechurn-out
  kubechurn report shard-1 shard-2 shard-3 --out merged`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, inputs []string) error {
			merged, err := report.Merge(inputs, out)
			if errors.Is(err, report.ErrInput) {
				return err
			}
			if err != nil {
				return environmentError(err)
			}
			if merged.Bench != nil {
				return concludeBench(merged.Bench, nil)
			}
			console := report.NewConsole(cmd.OutOrStdout(), len(merged.Scenarios))
			defer console.Close()
			for _, res := range merged.Scenarios {
				console.Finished(res)
			}
			console.Summary(merged)
			return conclude(merged, report.GitHub(cmd.OutOrStdout(), merged))
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "`DIR` for the result (default: in place, for a single run)")
	return cmd
}
