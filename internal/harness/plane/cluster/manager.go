package cluster

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubechurn/kubechurn/internal/harness/plane/certificate"
	"github.com/kubechurn/kubechurn/internal/harness/plane/child"
)

const managerUser = "system:kube-controller-manager"

// RootCAName is the ConfigMap that kube-controller-manager keeps in every namespace.
const RootCAName = "kube-root-ca.crt"

// The controllers of kube-controller-manager that may have to be left out.
const (
	DefaultAccountController = "serviceaccount-controller"
	RootCAController         = "root-ca-certificate-publisher-controller"
	EndpointSliceController  = "endpointslice-controller"
	EndpointsController      = "endpoints-controller"
)

// builtInControllers leaves namespaces, garbage and Deployments to the fakes, which act at once.
var builtInControllers = []string{
	DefaultAccountController, RootCAController, EndpointSliceController, EndpointsController, "serviceaccount-token-controller",
	"statefulset-controller", "replicaset-controller", "daemonset-controller", "job-controller", "cronjob-controller", "ttl-after-finished-controller",
	"persistentvolume-binder-controller", "persistentvolumeclaim-protection-controller", "persistentvolume-protection-controller",
}

// Surroundings say how the built-in controllers and the fakes must act for one subject.
type Surroundings struct {
	// ClusterAddresses gives Pods addresses off loopback, which EndpointSlices require.
	ClusterAddresses bool
	// LeftOut names controllers whose work the subject does.
	LeftOut []string
	// RootCA is the authority by which the subject verifies the API server, in PEM.
	RootCA []byte
}

// manager is kube-controller-manager.
type manager struct {
	// binary is empty if there is none, and missing then says why.
	binary  string
	missing error
	token   string

	surroundings Surroundings
	stop         func()
}

// MissingManager says why kube-controller-manager cannot be had, or returns nil.
func (c *Cluster) MissingManager() error { return c.manager.missing }

// Surround sets the surroundings, and returns when kube-controller-manager is at work in them. It needs
// Options.Manager, and must not be called concurrently.
func (c *Cluster) Surround(ctx context.Context, s Surroundings) error {
	m := &c.manager
	c.fakes.UseClusterAddresses(s.ClusterAddresses)
	if reflect.DeepEqual(s, m.surroundings) {
		return nil
	}
	m.surroundings = Surroundings{}
	err := c.publishAPIServer(ctx, s.ClusterAddresses)
	if err == nil && m.binary != "" {
		err = c.restartManager(ctx, s)
	}
	if err == nil {
		m.surroundings = s
	}
	return err
}

// publishAPIServer gives the Service default/kubernetes its endpoints, or takes them away. The API server cannot, since
// its own address is on loopback.
func (c *Cluster) publishAPIServer(ctx context.Context, isReachable bool) error {
	address, ports := certificate.APIServerAddress.String(), []any{map[string]any{"name": "https", "port": 443}}
	metadata := map[string]any{"name": "kubernetes", "labels": map[string]any{discoveryv1.LabelServiceName: "kubernetes"}}
	endpoints := []map[string]any{
		{"apiVersion": "v1", "kind": "Endpoints", "metadata": metadata, "subsets": []any{map[string]any{"addresses": []any{map[string]any{"ip": address}}, "ports": ports}}},
		{
			"apiVersion": "discovery.k8s.io/v1", "kind": "EndpointSlice", "metadata": metadata, "addressType": "IPv4", "ports": ports,
			"endpoints": []any{map[string]any{"addresses": []any{address}, "conditions": map[string]any{"ready": true}}},
		},
	}
	if !isReachable {
		return c.Uninstall(ctx, endpoints)
	}
	_, err := c.Install(ctx, nil, endpoints)
	return err
}

func (c *Cluster) restartManager(ctx context.Context, s Surroundings) error {
	c.manager.stop()
	// The manager has no port to ask. It is at work once it has put back one of these.
	accounts, configMaps := c.Typed.CoreV1().ServiceAccounts(metav1.NamespacePublic), c.Typed.CoreV1().ConfigMaps(metav1.NamespacePublic)
	if err := cmp.Or(ignoreNotFound(accounts.Delete(ctx, "default", metav1.DeleteOptions{})), ignoreNotFound(configMaps.Delete(ctx, RootCAName, metav1.DeleteOptions{}))); err != nil {
		return err
	}
	if err := c.startManager(s); err != nil {
		return fmt.Errorf("start kube-controller-manager: %w", err)
	}
	return c.await(ctx, "kube-controller-manager", func(ctx context.Context) (bool, error) {
		var lack error
		if !slices.Contains(s.LeftOut, DefaultAccountController) {
			_, lack = accounts.Get(ctx, "default", metav1.GetOptions{})
		} else if !slices.Contains(s.LeftOut, RootCAController) {
			_, lack = configMaps.Get(ctx, RootCAName, metav1.GetOptions{})
		}
		return lack == nil, cmp.Or(c.Err(), ignoreNotFound(lack))
	})
}

func (c *Cluster) startManager(s Surroundings) error {
	rootCA := filepath.Join(c.Dir, "root-ca.crt")
	if err := os.WriteFile(rootCA, slices.Concat(s.RootCA, c.Config.CAData), 0o600); err != nil {
		return err
	}
	kubeconfig, err := c.writeKubeconfig("manager.kubeconfig", c.manager.token)
	if err != nil {
		return err
	}
	controllers := slices.DeleteFunc(slices.Clone(builtInControllers), func(name string) bool {
		return slices.Contains(s.LeftOut, name) || !s.ClusterAddresses && (name == EndpointSliceController || name == EndpointsController)
	})
	running := &server{name: "kube-controller-manager"}
	if running.process, err = child.Start(serverSpec(running, c.Dir, true,
		c.manager.binary, "--kubeconfig="+kubeconfig, "--controllers="+strings.Join(controllers, ","),
		"--leader-elect=false", "--secure-port=0", "--kube-api-qps=10000", "--kube-api-burst=10000",
		// Each controller then has its usual account, which webhooks and policies often exempt by name.
		"--use-service-account-credentials", "--service-account-private-key-file="+c.signingKey, "--root-ca-file="+rootCA,
		// The binder tries again after a conflict only at this period.
		"--pvclaimbinder-sync-period=500ms", "--flex-volume-plugin-dir="+filepath.Join(c.Dir, "volume-plugins"),
	)); err != nil {
		return err
	}
	stopWatching := c.watchServer(running)
	c.managerProcess.Store(running.process)
	c.manager.stop = func() {
		stopWatching()
		running.process.Kill()
	}
	return nil
}
