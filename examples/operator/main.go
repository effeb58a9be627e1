// Command operator is a controller-runtime operator with a cache per tenant. In each namespace labelled
// example.com/tenant=true, it copies every ConfigMap labelled echo=input to a Secret NAME-echo.
package main

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"os"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
)

func main() {
	ctrl.SetLogger(logr.FromSlogHandler(slog.NewTextHandler(os.Stderr, nil)))
	if err := run(ctrl.SetupSignalHandler(), ctrl.GetConfigOrDie(), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "operator:", err)
		os.Exit(1)
	}
}

// run runs the operator until ctx ends. Keeping it apart from main lets tests call it in process.
func run(ctx context.Context, config *rest.Config, args []string) error {
	var options ctrl.Options
	flags := flag.NewFlagSet("operator", flag.ContinueOnError)
	flags.StringVar(&options.HealthProbeBindAddress, "health-address", "0", "where to serve /readyz; 0 for nowhere")
	flags.StringVar(&options.Metrics.BindAddress, "metrics-address", "0", "where to serve /metrics; 0 for nowhere")
	flags.StringVar(&options.PprofBindAddress, "pprof-address", "0", "where to serve /debug/pprof/; 0 for nowhere")
	if err := flags.Parse(args); err != nil {
		return err
	}
	// Controller names are checked process-wide, and tests start many managers in one process.
	options.Controller.SkipNameValidation = new(true)

	manager, err := ctrl.NewManager(config, options)
	if err != nil {
		return err
	}
	if err := manager.AddReadyzCheck("ping", healthz.Ping); err != nil {
		return err
	}
	tenants := newTenants(ctx, manager)
	defer tenants.stop()
	if err := ctrl.NewControllerManagedBy(manager).For(&corev1.Namespace{}).Complete(tenants); err != nil {
		return err
	}
	return manager.Start(ctx)
}
