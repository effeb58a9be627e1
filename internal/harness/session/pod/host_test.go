package pod

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/plane/child"
)

func TestOnTheHostAFilesOwnArgumentsReachTheVolumesAndTheHostsPaths(t *testing.T) {
	g, temp := NewWithT(t), t.TempDir()
	start := Start{
		Args: []string{"--cache=/tmp/cache", "/only-in-pod", "/only-in-pods"}, Env: map[string]string{},
		Mounts: []child.Mount{{Source: temp, Target: "/tmp"}, {Source: "/volume", Target: "/only-in-pod"}},
	}
	g.Expect(start.MoveToHost()).To(Succeed())
	g.Expect(start.Args).To(Equal([]string{"--cache=" + temp + "/cache", "/volume", "/only-in-pods"}))
	g.Expect(start.Adapt([]string{"--kubeconfig=/tmp/config", "--key=/only-in-pod/tls.key"})).To(Equal([]string{"--kubeconfig=/tmp/config", "--key=/volume/tls.key"}))
}
