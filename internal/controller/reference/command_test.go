package reference_test

import (
	"context"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/kubechurn/kubechurn/internal/controller/reference"
)

func command(args ...string) *cobra.Command {
	cmd := reference.Command()
	cmd.SetOut(io.Discard)
	cmd.SetErr(io.Discard)
	cmd.SetArgs(append([]string{}, args...))
	return cmd
}

func TestBadArgumentsAreRefusedBeforeRunning(t *testing.T) {
	t.Setenv("KUBECONFIG", "")
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	for args, want := range map[string]string{
		"--bug=nope":                  `unknown bug "nope": choose from executor-dedup, informer-leak`,
		"--components=router,nope":    `unknown component "nope": choose from executor, buildermgr, router`,
		"--components=":               `unknown component ""`,
		"--reaper-interval=0":         "--reaper-interval must be more than zero",
		"--router-listen=80":          "--router-listen must be HOST:PORT",
		"--executor-url=localhost:1":  "--executor-url must be an http or https URL",
		"--kubeconfig=does-not-exist": "does-not-exist",
		"stray":                       `"stray"`,
		"":                            "pass --kubeconfig or set KUBECONFIG",
	} {
		cmd := command(strings.Fields(args)...)
		cmd.RunE = func(*cobra.Command, []string) error { return nil }
		NewWithT(t).Expect(cmd.Execute()).To(MatchError(ContainSubstring(want)), args)
	}
}

func TestTheCommandRunsFromAKubeconfigUntilItsContextEnds(t *testing.T) {
	r := newRig(t)
	token, err := shared.Token(t.Context(), "fission-system/router")
	r.Expect(err).NotTo(HaveOccurred())
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	r.Expect(clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"c": {Server: shared.Config.Host, CertificateAuthorityData: shared.Config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"c": {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{"c": {Cluster: "c", AuthInfo: "c"}},
		CurrentContext: "c",
	}, kubeconfig)).To(Succeed())

	ctx, cancel := context.WithCancel(t.Context())
	admin, result := r.freeAddress(), make(chan error, 1)
	cmd := command("--kubeconfig", kubeconfig, "--components=router", "--admin-listen", admin, "--router-listen", r.router)
	go func() { result <- cmd.ExecuteContext(ctx) }()
	r.Eventually(get).WithArguments("http://" + admin + "/readyz").Should(HavePrefix("200"))
	cancel()
	r.Eventually(result).Should(Receive(BeNil()))
}

func TestATakenAddressIsAnError(t *testing.T) {
	g := NewWithT(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	g.Expect(err).NotTo(HaveOccurred())
	defer listener.Close()
	err = reference.Run(t.Context(), shared.Config, []string{"--router-listen=127.0.0.1:0", "--admin-listen=" + listener.Addr().String()})
	g.Expect(err).To(MatchError(MatchRegexp("admin server: .*in use")))
}

func TestWriteSubjectCanBeRepeated(t *testing.T) {
	g, dir := NewWithT(t), filepath.Join(t.TempDir(), "new")
	for range 2 {
		g.Expect(reference.WriteSubject(dir)).To(Equal(filepath.Join(dir, "subject.yaml")))
	}
	g.Expect(os.ReadDir(filepath.Join(dir, "crds"))).To(HaveLen(4))
	tenantSection := func(name string) string {
		content, err := os.ReadFile(filepath.Join(dir, name))
		g.Expect(err).NotTo(HaveOccurred())
		_, section, found := strings.Cut(string(content), "\ntenant:\n")
		g.Expect(found).To(BeTrue())
		return section
	}
	g.Expect(tenantSection("subject-split.yaml")).To(Equal(tenantSection("subject.yaml")))
}
