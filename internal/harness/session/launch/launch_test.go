package launch

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/history/live"
	"github.com/kubechurn/kubechurn/internal/harness/session/endpoint"
	"github.com/kubechurn/kubechurn/internal/harness/session/goruntime"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

const patience = time.Minute

func shell(script string) subject.Process {
	return subject.Process{Command: []string{"sh", "-c", script}, ReadyAtOnce: true}
}

func prepared(t *testing.T, process subject.Process) (*Group, *Process) {
	t.Helper()
	process.Name = "manager"
	group, err := Prepare(Options{
		Subject: &subject.Subject{Processes: []subject.Process{process}, Dir: t.TempDir()}, ReadyWithin: patience,
		Access:   map[string]Access{"manager": {URL: "https://proxy.invalid", Token: token, Namespace: "echo-system"}},
		Recorder: live.NewRecorder(history.History{}), HTTP: endpoint.NewClient(), Dir: t.TempDir(),
		Abort: func(error) {}, Died: func(string) {},
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = group.Stop() })
	return group, group.Processes()[0]
}

func TestAChildGetsOnlyTheVariablesThatItIsGiven(t *testing.T) {
	for _, name := range []string{"GITHUB_TOKEN", "AWS_SECRET_ACCESS_KEY", "GODEBUG", "KUBECONFIG", "HOME", "KUBERNETES_SERVICE_HOST", "HTTPS_PROXY", "LC_ALL", "LC_CTYPE"} {
		t.Setenv(name, "of-the-user")
	}
	_, _ = os.Unsetenv("LC_ALL"), os.Unsetenv("LC_CTYPE")
	t.Setenv("LANG", "C")
	t.Setenv("TZ", "UTC")
	t.Setenv("REGION", "north")
	g := NewWithT(t)
	group, p := prepared(t, subject.Process{Command: []string{"env"}, Env: map[string]string{"ASKED_FOR": "$(ENV_REGION)"}})
	p.options.TraceAncestors = true
	g.Expect(p.Start()).To(Succeed())
	g.Eventually(newsIn, patience).WithArguments(group.options.Recorder).Should(ContainElement(HaveField("What", history.Exited)))
	g.Expect(strings.Split(strings.TrimSpace(string(p.Output())), "\n")).To(ConsistOf(
		"PATH="+os.Getenv("PATH"), "LANG=C", "TZ=UTC", "ASKED_FOR=north", "GODEBUG="+goruntime.TraceAncestors,
		"HOME="+group.tempDir, "TMPDIR="+group.tempDir, HavePrefix("KUBECONFIG="+group.options.Dir),
	))
}

func TestAChildsKubeconfigLeadsToTheProxy(t *testing.T) {
	g := NewWithT(t)
	_, p := prepared(t, shell(`cat "$KUBECONFIG"; echo end`))
	g.Expect(p.Start()).To(Succeed())
	g.Eventually(p.LogTail, patience).Should(ContainElement("end"))
	g.Expect(string(p.Output())).To(And(
		ContainSubstring("server: https://proxy.invalid"), ContainSubstring("token: [token]"), ContainSubstring("namespace: echo-system"),
	))
}

func TestOnlyAnExitOfItsOwnIsRecordedAsOne(t *testing.T) {
	g := NewWithT(t)
	group, p := prepared(t, shell("exec sleep 600"))
	g.Expect(group.Start(t.Context())).To(Succeed())
	first := p.PIDs()
	group.Restart("manager")
	g.Expect(p.PIDs()).NotTo(BeEmpty())
	g.Expect(syscall.Kill(first[0], 0)).To(MatchError(syscall.ESRCH))
	g.Expect(group.Stop()).To(Succeed())
	g.Expect(newsIn(group.options.Recorder)).NotTo(ContainElement(HaveField("What", history.Exited)))

	group, p = prepared(t, shell("echo bye; exit 0"))
	g.Expect(p.Start()).To(Succeed())
	g.Eventually(newsIn, patience).WithArguments(group.options.Recorder).Should(ContainElement(
		history.ProcessNews{Name: "manager", What: history.Exited, Detail: "exit status 0", Excerpt: []string{"bye"}}))
}

func TestAProcessThatIgnoresSIGTERMIsKilledWithItsChildren(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	group, p := prepared(t, shell(`trap "" TERM; sleep 600 & sleep 600 & wait`))
	g.Expect(group.Start(t.Context())).To(Succeed())
	g.Eventually(p.PIDs, patience).Should(HaveLen(3))
	pids := p.PIDs()
	g.Expect(group.Stop()).To(MatchError(ContainSubstring("manager ignored SIGTERM")))
	for _, pid := range pids {
		g.Expect(syscall.Kill(pid, 0)).To(MatchError(syscall.ESRCH))
	}
}

func TestAFunctionsPanicIsRecorded(t *testing.T) {
	g := NewWithT(t)
	group, p := prepared(t, subject.Process{Func: func(context.Context, *rest.Config) error { panic("boom") }})
	g.Expect(p.Start()).To(Succeed())
	g.Eventually(newsIn, patience).WithArguments(group.options.Recorder).Should(ContainElement(
		And(HaveField("What", history.Panicked), HaveField("Detail", "panic: boom"))))
}

func TestPortsAreStableDistinctAndFree(t *testing.T) {
	g := NewWithT(t)
	var own ports
	defer own.release()
	port, err := own.named("HTTP")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(own.named("HTTP")).To(Equal(port))
	g.Expect(own.named("METRICS")).NotTo(Equal(port))
	g.Expect(reserve(port)).Error().To(HaveOccurred(), "another run must not get it")

	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	g.Expect(err).NotTo(HaveOccurred())
	defer listener.Close()
	own.release()
	g.Expect(reserve(port)).Error().To(HaveOccurred(), "a port with a listener is taken")
}

func TestCertDirHoldsAKeyPairForLoopbackAndItsCA(t *testing.T) {
	g := NewWithT(t)
	_, p := prepared(t, subject.Process{Command: []string{"echo", "$(CERT_DIR)"}})
	g.Expect(p.Start()).To(Succeed())
	g.Eventually(p.LogTail, patience).Should(HaveLen(1))
	dir := p.LogTail()[0]
	pair, err := tls.LoadX509KeyPair(filepath.Join(dir, "tls.crt"), filepath.Join(dir, "tls.key"))
	g.Expect(err).NotTo(HaveOccurred())
	ca, err := os.ReadFile(filepath.Join(dir, "ca.crt"))
	g.Expect(err).NotTo(HaveOccurred())
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(ca)
	g.Expect(pair.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: "127.0.0.1"})).To(HaveLen(1))
}
