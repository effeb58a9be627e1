package main

import (
	"io"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kubechurn/kubechurn/internal/harness/report"
)

const defaultOut = "kubechurn-out"

func addOutFlag(cmd *cobra.Command, dir *string) {
	cmd.Flags().StringVar(dir, "out", defaultOut, "`DIR` for reports, logs and the scenarios that replay failures")
	_ = cmd.MarkFlagDirname("out")
}

// setAsideEarlierReports reads --out by itself, since it has to act even if the other arguments are wrong.
func setAsideEarlierReports(root *cobra.Command, args []string) error {
	cmd, rest, _ := root.Find(args)
	if flag := cmd.Flags().Lookup("out"); flag == nil || flag.DefValue != defaultOut {
		return nil
	}
	lenient := pflag.NewFlagSet("", pflag.ContinueOnError)
	lenient.ParseErrorsAllowlist.UnknownFlags = true
	lenient.SetOutput(io.Discard)
	out, help := lenient.String("out", defaultOut, ""), lenient.BoolP("help", "h", false, "")
	if _ = lenient.Parse(rest); *help || *out == "" {
		return nil
	}
	return report.SetAside(*out)
}
