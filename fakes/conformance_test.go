package fakes_test

import (
	"os"
	"path/filepath"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/kubechurn/kubechurn/internal/harness/plane/assets"
	"github.com/kubechurn/kubechurn/internal/harness/plane/child"
	"github.com/kubechurn/kubechurn/internal/harness/plane/cluster"
)

const (
	configMap = "v1 ConfigMap"
	secret    = "v1 Secret"
	widget    = "example.com/v1 Widget"
	realm     = "example.com/v1 Realm" // cluster-scoped
)

func TestConformanceOfTheFakes(t *testing.T) {
	t.Parallel()
	defineKinds(t, faked)
	runCases(t, faked)
}

func TestConformanceOfTheRealControllers(t *testing.T) {
	c := bareCluster(t)
	startControllerManager(t, c, c.Config, "namespace,garbagecollector")
	awaitCollector(newWorld(t, c))
	runCases(t, c)
}

// bareCluster starts a control plane for the real controllers, or skips the test.
func bareCluster(t *testing.T) *cluster.Cluster {
	if os.Getenv("KUBECHURN_CONFORMANCE") != "1" {
		t.Skip("set KUBECHURN_CONFORMANCE=1 to compare with conda-forge's kube-controller-manager")
	}
	t.Parallel()
	g := NewWithT(t)
	c, err := cluster.Start(t.Context(), cluster.Options{NoFakes: true})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { g.Expect(c.Stop()).To(Succeed()) })
	defineKinds(t, c) // first, because the real collector looks for new kinds only twice a minute
	return c
}

// startControllerManager gives each controller its own account, as kubeadm does.
func startControllerManager(t *testing.T, c *cluster.Cluster, config *rest.Config, controllers string) {
	g := NewWithT(t)
	binaries, err := assets.Find(t.Context(), os.Stderr)
	g.Expect(err).NotTo(HaveOccurred())
	binary, err := binaries.ControllerManager(t.Context(), os.Stderr)
	g.Expect(err).NotTo(HaveOccurred())
	kubeconfig := filepath.Join(c.Dir, "kubeconfig")
	g.Expect(clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"test": {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"test": {ClientCertificateData: config.CertData, ClientKeyData: config.KeyData}},
		Contexts:       map[string]*clientcmdapi.Context{"test": {Cluster: "test", AuthInfo: "test"}},
		CurrentContext: "test",
	}, kubeconfig)).To(Succeed())

	var log child.Tail
	manager, err := child.Start(child.Spec{Output: &log, Env: []string{}, Command: []string{
		binary, "--kubeconfig=" + kubeconfig, "--controllers=" + controllers, "--use-service-account-credentials",
		"--leader-elect=false", "--secure-port=0", "--kube-api-qps=1000", "--kube-api-burst=1000",
	}})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() {
		if t.Failed() {
			t.Log("kube-controller-manager:", manager.Status(), log.Quote(20))
		}
		manager.Kill()
	})
}

func defineKinds(t *testing.T, c *cluster.Cluster) {
	w := newWorld(t, c)
	w.define("example.com", "Widget", "Namespaced")
	w.define("example.com", "Realm", "Cluster")
}

// runCases runs the cases all at once, whatever -parallel says: the real namespace controller starts each with a pause.
func runCases(t *testing.T, c *cluster.Cluster) {
	var running sync.WaitGroup
	for name, run := range map[string]func(*world){
		"a deleted namespace is emptied":       namespaceIsEmptied,
		"finalizers hold a namespace":          finalizersHoldANamespace,
		"pods go first":                        podsGoFirst,
		"a namespace's own finalizers hold it": ownFinalizersHoldANamespace,
		"what a webhook is asked":              webhookSeesTheDeletion,
		"refused pods hold nothing else":       refusedPods,
		"background chain":                     backgroundChain,
		"foreground chain":                     foregroundChain,
		"foreground without blocking":          foregroundWithoutBlocking,
		"foreground cycle":                     foregroundCycle,
		"orphan":                               orphan,
		"several owners":                       severalOwners,
		"cluster-scoped owner":                 clusterScopedOwner,
		"an owner is its UID":                  ownerIsItsUID,
		"a held owner keeps its dependents":    heldOwner,
		"unresolvable owners":                  unresolvableOwners,
		"an owner at an unserved version":      unservedVersion,
	} {
		running.Go(func() { t.Run(name, func(t *testing.T) { run(newWorld(t, c)) }) })
	}
	running.Wait()
}
