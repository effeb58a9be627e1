// Package site is a specimen that shares its cluster with others. It serves every namespace. For each Site whose Theme
// exists it keeps a ConfigMap, a ServiceAccount, a setup Job and then a Pod, and a Monitor if that kind is served.
//
// Two copies can run at once without leader election, since each child's name follows from its Site's and a write that
// loses a race is retried.
package site

import (
	"context"
	"errors"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

// Run runs the controller until ctx ends. It serves pprof and /readyz at those addresses.
func Run(ctx context.Context, config *rest.Config, pprofAddress, healthAddress string, habits Habits) error {
	ctrl.SetLogger(klog.Background())
	scheme, err := newScheme()
	if err != nil {
		return err
	}
	manager, err := ctrl.NewManager(config, ctrl.Options{
		Scheme: scheme, Metrics: metrics.Options{BindAddress: "0"}, PprofBindAddress: pprofAddress, HealthProbeBindAddress: healthAddress,
		LeaderElection: habits.Elects, LeaderElectionNamespace: "specimen-site", LeaderElectionID: "site",
	})
	if err != nil {
		return err
	}
	if err := errors.Join(manager.AddReadyzCheck("ping", healthz.Ping), setUpSites(manager, habits), setUpThemes(manager, habits)); err != nil {
		return err
	}
	return manager.Start(ctx)
}

func setUpSites(manager ctrl.Manager, habits Habits) (err error) {
	r := &reconciler{Client: manager.GetClient(), Habits: habits, direct: manager.GetAPIReader(), memories: map[client.ObjectKey]*memory{}}
	if habits.LooksForMonitorsOnce {
		if r.hadMonitorsAtStart, err = r.discoverMonitors(); err != nil {
			return err
		}
	}
	sites := ctrl.NewControllerManagedBy(manager).For(&Site{}).WithOptions(promptRetries()).
		Owns(&corev1.ConfigMap{}).Owns(&corev1.ServiceAccount{}).Owns(&batchv1.Job{}).Owns(&corev1.Pod{})
	if !habits.IgnoresLateTheme {
		sites.Watches(&Theme{}, handler.EnqueueRequestsFromMapFunc(r.sitesOf))
	}
	if habits.GeneratesSecret {
		sites.Owns(&corev1.Secret{})
	}
	if habits.WatchesMonitors {
		sites.Owns(newMonitor())
	}
	return sites.Complete(r)
}

func setUpThemes(manager ctrl.Manager, habits Habits) error {
	themes := ctrl.NewControllerManagedBy(manager).For(&Theme{}).WithOptions(promptRetries())
	if !habits.ForgetsHeldTheme {
		themes.Watches(&Site{}, handler.EnqueueRequestsFromMapFunc(func(_ context.Context, site client.Object) []ctrl.Request {
			return []ctrl.Request{{NamespacedName: site.(*Site).themeKey()}}
		}))
	}
	return themes.Complete(&themeReleaser{Client: manager.GetClient(), direct: manager.GetAPIReader()})
}

// promptRetries limits the back-off, since no event says when a name that was taken becomes free.
func promptRetries() controller.Options {
	return controller.Options{RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](5*time.Millisecond, 4*time.Second)}
}
