package main

import (
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/kubechurn/kubechurn/internal/catalog"
	"github.com/kubechurn/kubechurn/internal/controller/reference"
	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/gather/observe"
	"github.com/kubechurn/kubechurn/internal/harness/plane/assets"
	"github.com/kubechurn/kubechurn/internal/harness/plane/cluster"
	"github.com/kubechurn/kubechurn/internal/harness/session/pod"
)

// version is set by the linker in a release build.
var version string

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		Run:   func(cmd *cobra.Command, _ []string) { cmd.Println(describeBuild()) },
	}
}

func describeBuild() string {
	name := version
	if info, found := debug.ReadBuildInfo(); found && name == "" {
		name = info.Main.Version
	}
	return fmt.Sprintf("kubechurn %s (%s, %s/%s)", name, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

func listCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the built-in scenarios, the historic bugs and the checks",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			all, err := catalog.Builtin()
			if err != nil {
				return environmentError(err)
			}
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "Scenarios")
			for _, sc := range all {
				mark := ""
				if sc.Slow {
					mark = " (slow: run by name)"
				} else if sc.Subject != "" {
					mark = fmt.Sprintf(" (only for the subject %q)", sc.Subject)
				}
				if catalog.IsQuick(sc) {
					mark += " (quick)"
				}
				fmt.Fprintf(table, "  %s\t%s%s\n", sc.Name, sc.Description, mark)
			}
			fmt.Fprintln(table, "\nHistoric bugs")
			for _, bug := range reference.Bugs() {
				fmt.Fprintf(table, "  %s\t%s\n", bug.Name, bug.Summary)
			}
			fmt.Fprintln(table, "\nChecks")
			for _, check := range check.IDs() {
				fmt.Fprintln(table, "  "+check)
			}
			return environmentError(table.Flush())
		},
	}
}

func doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Fetch the control plane if need be, start it once, and say what this machine can check",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return environmentError(diagnose(cmd)) },
	}
}

func diagnose(cmd *cobra.Command) error {
	cmd.Println(describeBuild())
	binaries, err := assets.Find(cmd.Context(), cmd.OutOrStdout())
	if err != nil {
		return err
	}
	cmd.Printf("source:          %s\nkube-apiserver:  %s\netcd:            %s\n", binaries.Source, binaries.APIServer, binaries.Etcd)
	c, err := cluster.Start(cmd.Context(), cluster.Options{Progress: cmd.OutOrStdout(), Manager: true})
	if err != nil {
		return err
	}
	cmd.Printf("control plane:   %s, started in %s\n", c.Version, c.StartTime.Round(10*time.Millisecond))
	controllers := "run by kube-controller-manager"
	if err := c.MissingManager(); err != nil {
		controllers = "only the fakes run, since " + err.Error()
	}
	cmd.Printf("controllers:     %s\n", controllers)
	descriptors := "counted"
	if !observe.CanCountDescriptors() {
		descriptors = "not checked on " + runtime.GOOS
	}
	cmd.Printf("descriptors:     %s\n", descriptors)
	pods := "run in namespaces of their own"
	if err := pod.Unavailable(); err != nil {
		pods = "run on the host, since " + err.Error()
	} else if err := pod.NoClusterNetwork(); err != nil {
		pods += ", but reach no Service, since " + err.Error()
	}
	cmd.Printf("Pods:            %s\n", pods)
	return errors.Join(c.Err(), c.Stop())
}
