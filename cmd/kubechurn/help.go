package main

import (
	"embed"

	"github.com/spf13/cobra"
)

//go:embed help/*.txt
var helpTexts embed.FS

// addHelp gives a command and its subcommands their long help: the one-line summary, followed by help/NAME.txt. A
// command without such a file keeps the help that it has.
func addHelp(cmd *cobra.Command) {
	if text, err := helpTexts.ReadFile("help/" + cmd.Name() + ".txt"); err == nil {
		cmd.Long = cmd.Short + ".\n\n" + string(text)
	}
	for _, sub := range cmd.Commands() {
		addHelp(sub)
	}
}
