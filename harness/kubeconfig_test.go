package harness_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/homedir"
	"sigs.k8s.io/controller-runtime/pkg/client/config"

	"github.com/kubechurn/kubechurn/harness"
)

func TestASubjectInProcessThatLoadsItsOwnKubeconfigReachesOnlyTheProxy(t *testing.T) {
	g := NewWithT(t)
	var requests atomic.Int32
	usersCluster := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer usersCluster.Close()
	home := t.TempDir()
	kubeconfig := filepath.Join(home, ".kube", "config")
	g.Expect(os.Mkdir(filepath.Dir(kubeconfig), 0o700)).To(Succeed())
	g.Expect(os.WriteFile(kubeconfig, []byte(`{apiVersion: v1, kind: Config, current-context: c,
contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: "`+usersCluster.URL+`"}}]}`), 0o600)).To(Succeed())
	host, port, _ := net.SplitHostPort(usersCluster.Listener.Addr().String())
	for name, value := range map[string]string{"HOME": home, "KUBECONFIG": kubeconfig, "KUBERNETES_SERVICE_HOST": host, "KUBERNETES_SERVICE_PORT": port} {
		t.Setenv(name, value)
	}
	g.Expect(flag.Set("kubeconfig", kubeconfig)).To(Succeed())
	defer func() { g.Expect(flag.Set("kubeconfig", "")).To(Succeed()) }()

	loading := specimenFile(t).InProcess(func(ctx context.Context, given *rest.Config) error {
		if _, err := rest.InClusterConfig(); !errors.Is(err, rest.ErrNotInCluster) {
			return fmt.Errorf("it seems to be in a cluster: %w", err)
		}
		for _, path := range []string{os.Getenv("KUBECONFIG"), clientcmd.RecommendedHomeFile, filepath.Join(homedir.HomeDir(), ".kube", "config")} {
			if loaded, err := clientcmd.BuildConfigFromFlags("", path); err != nil || loaded.Host != given.Host {
				return fmt.Errorf("%s does not lead to the proxy", path)
			}
		}
		loaded, err := config.GetConfig()
		if err != nil {
			return err
		}
		return correct(ctx, loaded)
	})
	served := must(harness.NewScenario("served", harness.Step{"join": "team-a"}, harness.Step{"expect": harness.Step{"served": "team-a"}}))
	g.Expect(env.Run(t.Context(), loading, served)).To(harness.Pass())
	g.Expect(requests.Load()).To(BeZero())
	g.Expect(config.GetConfig()).To(HaveField("Host", usersCluster.URL), "the test gets its own cluster back")
}
