package site

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var monitorKind = schema.GroupVersionKind{Group: "monitoring.example.com", Version: "v1", Kind: "Monitor"}

// newMonitor returns an unstructured object, which the client reads without a cache and so without a watch.
func newMonitor() *unstructured.Unstructured {
	monitor := &unstructured.Unstructured{}
	monitor.SetGroupVersionKind(monitorKind)
	return monitor
}

// writeMonitor keeps a Monitor, if the cluster has that kind.
func (r *reconciler) writeMonitor(ctx context.Context, site *Site) error {
	if isServed, err := r.hasMonitors(); err != nil || !isServed {
		return err
	}
	monitor := newMonitor()
	monitor.SetNamespace(site.Namespace)
	monitor.SetName(site.Name)
	// The mapper does not notice when a CRD is removed. The create then gets 404.
	return client.IgnoreNotFound(r.write(ctx, site, monitor, func() {}))
}

func (r *reconciler) hasMonitors() (bool, error) {
	if r.LooksForMonitorsOnce {
		return r.hadMonitorsAtStart, nil
	}
	return r.discoverMonitors()
}

// discoverMonitors relies on the mapper, which asks the API server again about a kind that it does not know.
func (r *reconciler) discoverMonitors() (bool, error) {
	_, err := r.RESTMapper().RESTMapping(monitorKind.GroupKind(), monitorKind.Version)
	if meta.IsNoMatchError(err) {
		return false, nil
	}
	return err == nil, err
}
