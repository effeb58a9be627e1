package reference

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/kubechurn/kubechurn/internal/controller/baseline"
	"github.com/kubechurn/kubechurn/internal/controller/historic"
	"github.com/kubechurn/kubechurn/internal/controller/platform"
	"github.com/kubechurn/kubechurn/internal/controller/podstub"
)

// Bug describes a historic variant, which --bug selects.
type Bug struct {
	Name string
	// Summary says in a sentence what was wrong.
	Summary string
	// Severity is the audit's rating, if it gave one.
	Severity string
	// Flags are what its reproduction needs beyond --bug and the flags in the subject file.
	Flags []string
	// NeedsRace is set if the bug shows reliably only in a race-detector build.
	NeedsRace bool
}

// Bugs returns the historic bugs.
func Bugs() []Bug {
	var bugs []Bug
	for _, v := range historic.Variants() {
		bugs = append(bugs, Bug{Name: v.Name, Summary: v.Summary, Severity: v.Severity, NeedsRace: v.NeedsRace})
	}
	return bugs
}

// Command returns `kubechurn controller`, which runs until its context ends.
// Bad arguments are reported before RunE.
func Command() *cobra.Command {
	var (
		s          settings
		kubeconfig string
		config     *rest.Config
	)
	cmd := &cobra.Command{
		Use:   "controller",
		Short: "Run the reference controller against a kubeconfig",
		Long: "Runs a small multi-tenant serverless platform. A namespace is its tenant while it has the label\n" +
			platform.TenantSelector + ". With --bug, one part is swapped for a historic, broken one.",
		Args: cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) (err error) {
			if err := s.validate(); err != nil || s.podStub != "" {
				return err
			}
			config, err = loadConfig(kubeconfig)
			return err
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return s.run(cmd.Context(), config, cmd.ErrOrStderr()) },
	}
	cmd.Flags().StringVar(&kubeconfig, "kubeconfig", "", "kubeconfig `file` (default $KUBECONFIG, then the pod's service account)")
	s.register(cmd.Flags())
	return cmd
}

// Run runs the controller in this process until ctx ends. It takes the command's flags, except --kubeconfig.
func Run(ctx context.Context, config *rest.Config, args []string) error {
	var s settings
	flags := pflag.NewFlagSet("controller", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	s.register(flags)
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q", flags.Arg(0))
	}
	if err := s.validate(); err != nil {
		return err
	}
	return s.run(ctx, config, os.Stderr)
}

func (s *settings) run(ctx context.Context, config *rest.Config, log io.Writer) error {
	if s.podStub != "" {
		return podstub.Serve(ctx, s.podStub)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s.Lifecycle.Logger = slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: s.logLevel}))
	plan, err := platform.NewPlan(config, s.Options)
	if err != nil {
		return err
	}
	for _, variant := range historic.Variants() {
		if variant.Name == s.bug {
			variant.Apply(ctx, plan)
		}
	}
	if s.baseline != "" {
		if err := baseline.Apply(s.baseline, plan); err != nil {
			return err
		}
	}
	return plan.Run(ctx)
}

// loadConfig never falls back on ~/.kube/config: a test controller must not find a real cluster by accident.
func loadConfig(path string) (*rest.Config, error) {
	rules := &clientcmd.ClientConfigLoadingRules{ExplicitPath: path, Precedence: filepath.SplitList(os.Getenv("KUBECONFIG"))}
	if path == "" && len(rules.Precedence) == 0 {
		config, err := rest.InClusterConfig()
		if errors.Is(err, rest.ErrNotInCluster) {
			return nil, errors.New("no cluster: pass --kubeconfig or set KUBECONFIG")
		}
		return config, err
	}
	file, err := rules.Load()
	if err != nil {
		return nil, fmt.Errorf("kubeconfig: %w", err)
	}
	config, err := clientcmd.NewDefaultClientConfig(*file, &clientcmd.ConfigOverrides{}).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("kubeconfig %v: %w", rules.GetLoadingPrecedence(), err)
	}
	return config, nil
}
