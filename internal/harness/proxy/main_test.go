package proxy_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"testing"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"

	"github.com/kubechurn/kubechurn/internal/harness/plane/cluster"
	"github.com/kubechurn/kubechurn/internal/harness/proxy"
)

// shared is the package's one control plane.
var shared struct {
	*cluster.Cluster
	upstream *proxy.Upstream
	token    string
}

func TestMain(m *testing.M) {
	// The tests mostly wait for client-go's back-off, so run more at once than there are cores.
	_ = flag.Set("test.parallel", "24")
	klog.SetLogger(logr.Discard())
	if err := runTests(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runTests(m *testing.M) (err error) {
	ctx := context.Background()
	if shared.Cluster, err = cluster.Start(ctx, cluster.Options{NoFakes: true}); err != nil {
		return err
	}
	defer func() { _ = shared.Stop() }()
	if shared.token, err = shared.Token(ctx, ""); err != nil {
		return err
	}
	if shared.upstream, err = proxy.NewUpstream(shared.Config); err != nil {
		return err
	}
	defer shared.upstream.Close()
	m.Run()
	return nil
}
