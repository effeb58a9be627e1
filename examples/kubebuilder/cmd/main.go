// Command manager is a controller in kubebuilder's layout, with webhooks and leader election.
package main

import (
	"errors"
	"flag"
	"os"

	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	ctrlwebhook "sigs.k8s.io/controller-runtime/pkg/webhook"

	greeterv1 "github.com/kubechurn/kubechurn/examples/kubebuilder/internal/api/v1"
	"github.com/kubechurn/kubechurn/examples/kubebuilder/internal/controller"
	"github.com/kubechurn/kubechurn/examples/kubebuilder/internal/webhook"
)

func main() {
	ctrl.SetLogger(klog.NewKlogr())
	if err := run(); err != nil {
		ctrl.Log.Error(err, "The manager has stopped")
		os.Exit(1)
	}
}

func run() error {
	// Without POD_NAMESPACE, the Lease goes into the namespace of the mounted ServiceAccount.
	options := ctrl.Options{LeaderElectionID: "greeter.example.com", LeaderElectionNamespace: os.Getenv("POD_NAMESPACE")}
	var hooks ctrlwebhook.Options
	flag.StringVar(&options.Metrics.BindAddress, "metrics-bind-address", "0", "where to serve metrics")
	flag.StringVar(&options.HealthProbeBindAddress, "health-probe-bind-address", ":8081", "where to serve probes")
	flag.StringVar(&options.PprofBindAddress, "pprof-bind-address", "0", "where to serve pprof")
	flag.BoolVar(&options.LeaderElection, "leader-elect", false, "work only while holding the Lease")
	flag.StringVar(&hooks.CertDir, "webhook-cert-path", "", "the folder with tls.crt and tls.key")
	flag.Parse()
	options.WebhookServer = ctrlwebhook.NewServer(hooks)

	if err := greeterv1.AddToScheme(scheme.Scheme); err != nil {
		return err
	}
	manager, err := ctrl.NewManager(ctrl.GetConfigOrDie(), options)
	if err != nil {
		return err
	}
	if err := errors.Join(controller.Setup(manager), webhook.Setup(manager), manager.AddReadyzCheck("webhook", options.WebhookServer.StartedChecker())); err != nil {
		return err
	}
	return manager.Start(ctrl.SetupSignalHandler())
}
