package main

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/kubechurn/kubechurn/internal/controller/reference"
	"github.com/kubechurn/kubechurn/internal/repro"
)

func reproCommand() *cobra.Command {
	var out string
	var workers, repeat count
	cmd := &cobra.Command{
		Use:       "repro [BUG...]",
		Short:     "Show each historic bug failing with its expected check, and the fixed controller passing",
		ValidArgs: bugNames(),
		RunE: func(cmd *cobra.Command, names []string) error {
			plan := repro.Plan{
				Requested: len(names) > 0, Subject: referenceSubject, Repeat: int(repeat), Workers: int(workers),
				ReplayCommand: func(file, bug string) string { return subjectFlags{bug: bug}.replayCommand(filepath.Join(out, file)) },
			}
			for _, name := range names {
				bug, err := findBug(name)
				if err != nil {
					return err
				}
				plan.Bugs = append(plan.Bugs, bug)
			}
			if !plan.Requested {
				plan.Bugs = reference.Bugs()
			}
			return conclude(repro.Run(cmd.Context(), plan, subjectFlags{}.output(cmd, out)))
		},
	}
	addOutFlag(cmd, &out)
	addParallelFlag(cmd, &workers)
	addRepeatFlag(cmd, &repeat)
	return cmd
}
