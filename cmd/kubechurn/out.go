package main

import (
	"io"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kubechurn/kubechurn/internal/harness/report"
	"github.com/kubechurn/kubechurn/internal/harness/report/plain"
)

const defaultOut = "kubechurn-out"

func addOutFlag(cmd *cobra.Command, dir *string) {
	cmd.Flags().StringVar(dir, "out", defaultOut, "`DIR` for reports, logs and the scenarios that replay failures")
	_ = cmd.MarkFlagDirname("out")
}

// outFolder returns the folder in which a command will save its verdict, or "" if it saves none. It parses --out on
// its own, because an earlier verdict must be set aside even if the other arguments are wrong.
func outFolder(root *cobra.Command, args []string) string {
	cmd, rest, _ := root.Find(args)
	if flag := cmd.Flags().Lookup("out"); flag == nil || flag.DefValue != defaultOut {
		return ""
	}
	lenient := pflag.NewFlagSet("", pflag.ContinueOnError)
	lenient.ParseErrorsAllowlist.UnknownFlags = true
	lenient.SetOutput(io.Discard)
	out, help := lenient.String("out", defaultOut, ""), lenient.BoolP("help", "h", false, "")
	if _ = lenient.Parse(rest); *help {
		return ""
	}
	return *out
}

func setAsideEarlierReports(root *cobra.Command, args []string) error {
	out := outFolder(root, args)
	if out == "" {
		return nil
	}
	notes, err := report.SetAside(out)
	for _, note := range notes {
		root.PrintErrln("kubechurn:", plain.Line(note))
	}
	return err
}
