// Command kubechurn tests how a Kubernetes controller copes with namespaces that come and go.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"github.com/kubechurn/kubechurn/internal/controller/reference"
	"github.com/kubechurn/kubechurn/internal/supervise"
)

func main() {
	args := os.Args[1:]
	root := rootCommand()
	switch cmd, _, _ := root.Find(args); {
	case supervise.IsWorker():
		if os.Getenv("GOGC") == "" {
			// The heap is small, so by default an eighth of the harness's processor time would go to collecting it.
			debug.SetGCPercent(400)
		}
		// Kubernetes' libraries log here what a fault brings about on purpose, such as a subject that dies during an exec.
		klog.SetLogger(logr.Discard())
		supervise.Work(func(ctx context.Context, args []string) int { return execute(ctx, args, os.Stdout, os.Stderr) })
	case cmd.Name() == controllerCommand().Name():
		// The reference controller is a subject, so it runs unsupervised: its panics must reach its log, as any Go program's do.
		os.Exit(execute(supervise.Interruptible(), args, os.Stdout, os.Stderr))
	default:
		os.Exit(runSupervised(args, outFolder(root, args)))
	}
}

// surviveClosedPipe keeps a closed pipe from ending a command that has a report to write or servers to stop.
// It catches SIGPIPE rather than ignoring it, because the subject would inherit an ignored signal.
func surviveClosedPipe(*cobra.Command, []string) {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
}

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
		cmd.PreRun = surviveClosedPipe
		root.AddCommand(cmd)
	}
	root.AddCommand(controllerCommand(), listCommand(), checksCommand(), validateCommand(), schemaCommand(), explainCommand(), waiveCommand(), versionCommand())
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w (see %s --help)", err, cmd.CommandPath())
	})
	addHelp(root)
	return root
}

func controllerCommand() *cobra.Command {
	cmd := reference.Command()
	serve := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return environmentError(serve(cmd, args)) }
	return cmd
}
