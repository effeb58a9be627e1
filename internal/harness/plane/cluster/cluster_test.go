package cluster

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubechurn/kubechurn/internal/harness/plane/assets"
)

// decoy points every variable that can name a cluster or a proxy at a listener, and counts its connections.
func decoy(t *testing.T, g *WithT) *atomic.Int32 {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { _ = listener.Close() })
	var connections atomic.Int32
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			connections.Add(1)
			_ = conn.Close()
		}
	}()
	address := listener.Addr().String()
	host, port, _ := net.SplitHostPort(address)
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	g.Expect(os.WriteFile(kubeconfig, []byte(`{apiVersion: v1, kind: Config, current-context: decoy,
contexts: [{name: decoy, context: {cluster: decoy}}], clusters: [{name: decoy, cluster: {server: "http://`+address+`"}}]}`), 0o600)).To(Succeed())
	for name, value := range map[string]string{
		"USE_EXISTING_CLUSTER": "true", "KUBECONFIG": kubeconfig, "KUBERNETES_MASTER": "http://" + address,
		"KUBERNETES_SERVICE_HOST": host, "KUBERNETES_SERVICE_PORT": port,
		"HTTP_PROXY": "http://" + address, "HTTPS_PROXY": "http://" + address, "ETCD_LISTEN_CLIENT_URLS": "http://" + address,
	} {
		t.Setenv(name, value)
	}
	return &connections
}

// privateTemp gives the test a temporary folder in which only its own clusters appear.
func privateTemp(t *testing.T) string {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	return dir
}

// A start is costly, so one cluster goes through a whole life here.
func TestLifeOfAClusterAmongDecoys(t *testing.T) {
	g := patient(t)
	decoyConnections, tmp := decoy(t, g), privateTemp(t)
	ctx, cancel := context.WithCancel(t.Context())
	c, err := Start(ctx, Options{NoFakes: true})
	cancel() // which no longer matters
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { g.Expect(c.Stop()).To(Succeed()) }()
	g.Expect(c.Config.Host).To(HavePrefix("https://127.0.0.1:"))
	g.Expect(c.Version).To(MatchRegexp(`^v1\.\d+\.\d+`))
	g.Expect(c.StartTime).To(BeNumerically(">", 0))
	g.Expect(os.ReadDir(tmp)).To(ConsistOf(HaveField("Name()", filepath.Base(c.Dir))))

	g.Expect(c.Install(t.Context(), nil, documents(t, heldConfigMap("bare")))).To(BeZero())
	g.Expect(c.ForceDelete(t.Context(), "bare")).To(Succeed())
	_, err = c.Typed.CoreV1().ConfigMaps("bare").Get(t.Context(), "held", metav1.GetOptions{})
	g.Expect(err).To(beNotFound())

	pids := c.PIDs()
	g.Expect(pids).To(HaveLen(2))
	g.Expect(c.Err()).To(Succeed())
	g.Expect(syscall.Kill(pids[1], syscall.SIGKILL)).To(Succeed())
	g.Eventually(c.Died()).Should(BeClosed())
	g.Expect(c.Err()).To(MatchError(MatchRegexp(`^kube-apiserver ended with signal: killed; the end of its log:\n +\S`)))

	g.Expect(c.Stop()).To(Succeed())
	g.Expect(c.Stop()).To(Succeed())
	g.Expect(syscall.Kill(pids[0], 0)).To(MatchError(syscall.ESRCH))
	g.Expect(os.ReadDir(tmp)).To(BeEmpty())
	g.Expect(decoyConnections.Load()).To(BeZero())
}

// withAPIServer pairs the real etcd with a shell script, and returns the script's folder.
func withAPIServer(t *testing.T, g *WithT, script string) string {
	binaries, err := assets.Find(t.Context(), nil)
	g.Expect(err).NotTo(HaveOccurred())
	dir := t.TempDir()
	g.Expect(os.WriteFile(filepath.Join(dir, "etcd"), []byte("#!/bin/sh\necho $$ >\"$0.pid\"; exec '"+binaries.Etcd+"' \"$@\""), 0o755)).To(Succeed())
	g.Expect(os.WriteFile(filepath.Join(dir, "kube-apiserver"), []byte("#!/bin/sh\n[ $1 = --version ] && exit\necho $$ >\"$0.pid\"; "+script), 0o755)).To(Succeed())
	t.Setenv("KUBEBUILDER_ASSETS", dir)
	return dir
}

func pidOf(dir, server string) (int, error) {
	text, _ := os.ReadFile(filepath.Join(dir, server+".pid"))
	return strconv.Atoi(strings.TrimSpace(string(text)))
}

func expectGone(g *WithT, dir string, servers ...string) {
	for _, server := range servers {
		pid, err := pidOf(dir, server)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(syscall.Kill(pid, 0)).To(MatchError(syscall.ESRCH), server)
	}
}

func TestCancelDuringStart(t *testing.T) {
	for _, running := range [][]string{{"etcd"}, {"etcd", "kube-apiserver"}} {
		last := running[len(running)-1]
		t.Run(last, func(t *testing.T) {
			g := patient(t)
			dir, tmp := withAPIServer(t, g, "exec sleep 600"), privateTemp(t)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			result := make(chan error, 1)
			go func() {
				_, err := Start(ctx, Options{})
				result <- err
			}()
			g.Eventually(pidOf).WithArguments(dir, last).Should(BeNumerically(">", 0))
			cancel()
			g.Eventually(result).Should(Receive(MatchError(context.Canceled)))
			expectGone(g, dir, running...)
			g.Expect(os.ReadDir(tmp)).To(BeEmpty())
		})
	}
}

func TestEtcdDyingEndsAStartThatWouldWaitForIt(t *testing.T) {
	g := patient(t)
	dir := withAPIServer(t, g, `kill -KILL $(cat "${0%/*}/etcd.pid"); exec sleep 600`)
	_, err := Start(t.Context(), Options{})
	g.Expect(err).To(MatchError(And(ContainSubstring("etcd ended with signal: killed"), Not(ContainSubstring("kube-apiserver ended")))))
	expectGone(g, dir, "kube-apiserver")
}

func TestEtcdDyingTakesTheAPIServerWithIt(t *testing.T) {
	g := patient(t)
	c, err := Start(t.Context(), Options{NoFakes: true})
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { g.Expect(c.Stop()).To(Succeed()) }()
	g.Expect(syscall.Kill(c.PIDs()[0], syscall.SIGKILL)).To(Succeed())
	g.Eventually(c.PIDs).Should(BeEmpty())
	g.Expect(c.Err()).To(MatchError(HavePrefix("etcd ended with signal: killed")))
}

func TestFailedStartQuotesTheLog(t *testing.T) {
	g := patient(t)
	// The first attempt loses its port, which is no reason to give up.
	dir := withAPIServer(t, g, `if mkdir "$0.tried"; then echo "bind: address already in use"; else echo "unknown flag"; fi 2>/dev/null; exit 2`)
	tmp := privateTemp(t)
	_, err := Start(t.Context(), Options{})
	g.Expect(err).To(MatchError(HaveSuffix("kube-apiserver ended with exit status 2; the end of its log:\n    unknown flag")))
	expectGone(g, dir, "etcd")
	g.Expect(os.ReadDir(tmp)).To(BeEmpty())
}

func TestTempDirClearsOnlyStaleFolders(t *testing.T) {
	g := patient(t)
	tmp := privateTemp(t)
	live, removeLive, err := TempDir("live")
	g.Expect(err).NotTo(HaveOccurred())
	foreign := filepath.Join(tmp, "kubechurn-notes")
	g.Expect(os.Mkdir(foreign, 0o755)).To(Succeed())
	stale, err := newTempDir("stale")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.MkdirAll(filepath.Join(stale.path, "read-only", "inner"), 0o755)).To(Succeed())
	g.Expect(os.Chmod(filepath.Join(stale.path, "read-only"), 0o555)).To(Succeed())
	g.Expect(stale.owner.Close()).To(Succeed())

	_, removeNext, err := TempDir("next")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(stale.path).NotTo(BeAnExistingFile())
	g.Expect(live).To(BeADirectory())
	removeLive()
	removeNext()
	g.Expect(os.ReadDir(tmp)).To(ConsistOf(HaveField("Name()", "kubechurn-notes")))
}
