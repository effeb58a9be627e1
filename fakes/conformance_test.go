package fakes_test

import (
	"os"
	"path/filepath"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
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
	if os.Getenv("KUBECHURN_CONFORMANCE") != "1" {
		t.Skip("set KUBECHURN_CONFORMANCE=1 to run the same cases on conda-forge's kube-controller-manager")
	}
	t.Parallel()
	g := NewWithT(t)
	binary, err := assets.ControllerManager(t.Context(), os.Stderr)
	g.Expect(err).NotTo(HaveOccurred())
	c, err := cluster.Start(t.Context(), cluster.Options{NoFakes: true})
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { g.Expect(c.Stop()).To(Succeed()) }()
	defineKinds(t, c) // first, because the real collector looks for new kinds only twice a minute

	var log child.Tail
	manager, err := child.Start(child.Spec{Output: &log, Env: []string{}, Command: []string{
		binary, "--kubeconfig=" + writeKubeconfig(g, c), "--controllers=namespace,garbagecollector",
		"--leader-elect=false", "--secure-port=0", "--kube-api-qps=1000", "--kube-api-burst=1000",
	}})
	g.Expect(err).NotTo(HaveOccurred())
	defer manager.Kill()
	awaitCollector(newWorld(t, c))
	runCases(t, c)
	if t.Failed() {
		t.Log("kube-controller-manager:", manager.Status(), log.Quote(20))
	}
}

func writeKubeconfig(g *WithT, c *cluster.Cluster) string {
	path := filepath.Join(c.Dir, "kubeconfig")
	g.Expect(clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"test": {Server: c.Config.Host, CertificateAuthorityData: c.Config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"test": {ClientCertificateData: c.Config.CertData, ClientKeyData: c.Config.KeyData}},
		Contexts:       map[string]*clientcmdapi.Context{"test": {Cluster: "test", AuthInfo: "test"}},
		CurrentContext: "test",
	}, path)).To(Succeed())
	return path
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
