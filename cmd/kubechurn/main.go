// Command kubechurn tests how a Kubernetes controller copes with namespaces that come and go.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/kubechurn/kubechurn/internal/controller/reference"
)

func main() {
	os.Exit(execute(interruptible(), os.Args[1:], os.Stdout, os.Stderr))
}

// interruptible ends at the first signal, and leaves the second to end the process at once.
func interruptible() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	// Under nohup it is ignored, and must stay so.
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		<-signals
		signal.Stop(signals)
		cancel(errors.New("interrupted"))
	}()
	return ctx
}

// outliveReader keeps a closed pipe from ending a command that has a report to write or servers to stop.
// Ignoring the signal would pass that on to the subject.
func outliveReader(*cobra.Command, []string) { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }

func execute(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := rootCommand()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	if err := setAsideEarlierReports(root, args); err != nil {
		return exitStatus(environmentError(err), stderr)
	}
	return exitStatus(root.ExecuteContext(ctx), stderr)
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "kubechurn",
		Short:         "Test how a Kubernetes controller copes with namespaces that come and go",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	for _, cmd := range []*cobra.Command{runCommand(), reproCommand(), benchCommand(), exploreCommand(), initCommand(), reportCommand(), doctorCommand()} {
		cmd.PreRun = outliveReader
		root.AddCommand(cmd)
	}
	root.AddCommand(controllerCommand(), listCommand(), validateCommand(), schemaCommand(), explainCommand(), versionCommand())
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w (see %s --help)", err, cmd.CommandPath())
	})
	return root
}

func controllerCommand() *cobra.Command {
	cmd := reference.Command()
	serve := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return environmentError(serve(cmd, args)) }
	return cmd
}
