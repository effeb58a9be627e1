package main

import (
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/longtest"
)

const secretValue, hiddenValue = "correct-horse", "battery-staple"

// heldRun is a run that has passed one scenario and waits in a second, at a URL of the test's, until it is opened.
type heldRun struct {
	*invocation
	temp, out string
	open      atomic.Bool
	family    []procfs.ProcStat
}

func startHeldRun(t *testing.T, adjust ...func(*invocation)) *heldRun {
	t.Helper()
	dir := t.TempDir()
	r := &heldRun{temp: t.TempDir(), out: filepath.Join(dir, "out")}
	arrived := make(chan struct{})
	arrive := sync.OnceFunc(func() { close(arrived) })
	gate := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if arrive(); !r.open.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	t.Cleanup(gate.Close)
	editFile(t, specimenSubject(t, dir, "per-namespace"), "tenant:\n", `  - name: helper
    command: [sh, -c, "echo token $(TOKEN) $(SECRET_PASSWORD) | tee token.txt; setsid sleep 600 & exec sleep 600"]
    ready: none
tenant:
`, "labels: {echo: input}}}", "labels: {echo: input}}, data: {password: "+secretValue+"}}")
	putFile(t, filepath.Join(dir, "first.yaml"), servedSteps)
	putFile(t, filepath.Join(dir, "held.yaml"), servedSteps+fmt.Sprintf("  - expect: {http: %q, within: 8m}\n", gate.URL))

	r.invocation = command(t, dir, "run", "first.yaml", "held.yaml", "--subject", "subject.yaml", "--parallel", "1", "--out", "out")
	r.Env = append(r.Env, "TMPDIR="+r.temp, "PASSWORD="+hiddenValue)
	for _, change := range adjust {
		change(r.invocation)
	}
	r.start()
	NewWithT(t).Eventually(func() error {
		if !isAlive(r.Process.Pid) {
			return StopTrying("kubechurn has exited:\n" + string(r.output.Contents()))
		}
		select {
		case <-arrived:
			return nil
		default:
			return fmt.Errorf("not at the gate:\n%s", r.output.Contents())
		}
	}, patience, "200ms").Should(Succeed())
	r.family = familyOf(t, r.Process.Pid)
	NewWithT(t).Expect(r.family).To(ContainElements(HaveField("Comm", "etcd"), HaveField("Comm", "kube-apiserver")))
	return r
}

func familyOf(t *testing.T, root int) (family []procfs.ProcStat) {
	all, err := procfs.AllProcs()
	if err != nil {
		t.Fatal(err)
	}
	children := map[int][]procfs.ProcStat{}
	for _, process := range all {
		if stat, err := process.Stat(); err == nil {
			children[stat.PPID] = append(children[stat.PPID], stat)
		}
	}
	family = children[root]
	for i := 0; i < len(family); i++ {
		family = append(family, children[family[i].PID]...)
	}
	return family
}

func isAlive(pid int) bool {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return false
	}
	stat, err := process.Stat()
	return err == nil && stat.State != "Z"
}

func (r *heldRun) survivors() (names []string) {
	for _, process := range r.family {
		if isAlive(process.PID) {
			names = append(names, process.Comm)
		}
	}
	return names
}

// endsCleanly waits for the exit, after which no process and no temporary file may remain.
func (r *heldRun) endsCleanly(want int) (output string) {
	r.t.Helper()
	g := NewWithT(r.t)
	status, output := r.finish()
	g.Expect(status).To(Equal(want), output)
	g.Expect(r.survivors()).To(BeEmpty())
	g.Expect(os.ReadDir(r.temp)).To(BeEmpty())
	return output
}

func TestARunTouchesNoOtherClusterAndLeavesNoSecretOrProcess(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	var connections atomic.Int32
	decoy := httptest.NewUnstartedServer(http.NotFoundHandler())
	decoy.Config.ConnState = func(net.Conn, http.ConnState) { connections.Add(1) }
	decoy.StartTLS()
	defer decoy.Close()
	kubeconfig := filepath.Join(t.TempDir(), "config")
	putFile(t, kubeconfig, `{apiVersion: v1, kind: Config, current-context: c, contexts: [{name: c, context: {cluster: c}}],
clusters: [{name: c, cluster: {server: "`+decoy.URL+`", insecure-skip-tls-verify: true}}]}`)
	host, port, _ := net.SplitHostPort(decoy.Listener.Addr().String())

	r := startHeldRun(t, func(c *invocation) {
		c.Env = append(c.Env, "USE_EXISTING_CLUSTER=true", "KUBECONFIG="+kubeconfig, "KUBERNETES_MASTER="+decoy.URL,
			"KUBERNETES_SERVICE_HOST="+host, "KUBERNETES_SERVICE_PORT="+port)
	})
	r.open.Store(true)
	everything := r.endsCleanly(exitPassed) + allText(t, r.out)
	g.Expect(connections.Load()).To(BeZero())

	given := strings.Fields(fileText(t, filepath.Join(r.Dir, "token.txt")))
	token := given[1]
	g.Expect(given[2]).To(Equal(hiddenValue))
	for text, want := range map[string]bool{
		"token [token] [secret]": true, `"resource":"secrets"`: true,
		token: false, hiddenValue: false, secretValue: false, base64.StdEncoding.EncodeToString([]byte(secretValue)): false,
	} {
		g.Expect(strings.Contains(everything, text)).To(Equal(want), "whether the output holds %s", text)
	}
}

func allText(t *testing.T, dir string) string {
	var all strings.Builder
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		var content io.Reader = strings.NewReader(fileText(t, path))
		if filepath.Ext(path) == ".gz" {
			if content, err = gzip.NewReader(content); err != nil {
				return err
			}
		}
		_, err = io.Copy(&all, content)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return all.String()
}

func TestCtrlCReportsWhatHadFinished(t *testing.T) {
	t.Parallel()
	g, r := NewWithT(t), startHeldRun(t)
	g.Expect(r.Process.Signal(os.Interrupt)).To(Succeed())
	g.Expect(r.endsCleanly(exitInconclusive)).To(ContainSubstring("interrupted"))
	g.Expect(savedReport(t, r.out)).To(And(HaveField("Error", "interrupted"), HaveField("Scenarios", ConsistOf(entry("first", result.Pass)))))
}

func TestARunOutlivesItsReaderAndUnderNohupItsTerminal(t *testing.T) {
	longtest.Mark(t)
	t.Parallel()
	g := NewWithT(t)
	nohup, err := exec.LookPath("nohup")
	g.Expect(err).NotTo(HaveOccurred())
	reader, writer, err := os.Pipe()
	g.Expect(err).NotTo(HaveOccurred())
	defer writer.Close()
	r := startHeldRun(t, func(c *invocation) { c.Path, c.Args, c.Stdout = nohup, append([]string{"nohup"}, c.Args...), writer })
	g.Expect(reader.Close()).To(Succeed())
	g.Expect(r.Process.Signal(syscall.SIGHUP)).To(Succeed())
	r.open.Store(true)
	r.endsCleanly(exitPassed)
	g.Expect(savedReport(t, r.out).Scenarios).To(ConsistOf(entry("first", result.Pass), entry("held", result.Pass)))
}

func TestNothingSurvivesSIGKILLAndTheNextRunClearsUp(t *testing.T) {
	t.Parallel()
	g, r := NewWithT(t), startHeldRun(t, func(c *invocation) { putFile(t, filepath.Join(c.Dir, "out", "junit.xml"), "an earlier pass") })
	g.Expect(r.Process.Kill()).To(Succeed())
	r.finish()
	g.Expect(filepath.Join(r.out, "junit.xml")).NotTo(BeAnExistingFile())
	g.Eventually(r.survivors, patience).Should(BeEmpty())
	g.Expect(os.ReadDir(r.temp)).NotTo(BeEmpty())

	doctor := command(t, r.Dir, "doctor")
	doctor.Env = r.Env
	status, output := doctor.start().finish()
	g.Expect(status).To(BeZero(), output)
	g.Expect(output).To(MatchRegexp(`control plane: +v1\.`))
	g.Expect(os.ReadDir(r.temp)).To(BeEmpty())
}

func TestADyingAPIServerIsNotBlamedOnTheSubject(t *testing.T) {
	t.Parallel()
	g, r := NewWithT(t), startHeldRun(t)
	server := r.family[slices.IndexFunc(r.family, func(p procfs.ProcStat) bool { return p.Comm == "kube-apiserver" })]
	g.Expect(syscall.Kill(server.PID, syscall.SIGKILL)).To(Succeed())
	g.Expect(r.endsCleanly(exitInconclusive)).To(ContainSubstring("kube-apiserver ended with signal: killed"))
	g.Expect(savedReport(t, r.out).Scenarios).To(ConsistOf(entry("first", result.Pass)))
}

// A limit on the size of files stands in for a full disk, which only root could arrange.
func TestAReportThatCannotBeWrittenIsNoSuccess(t *testing.T) {
	longtest.Mark(t)
	t.Parallel()
	g, r := NewWithT(t), startHeldRun(t)
	g.Expect(unix.Prlimit(r.worker(), unix.RLIMIT_FSIZE, &unix.Rlimit{}, nil)).To(Succeed())
	r.open.Store(true)
	g.Expect(r.endsCleanly(exitInconclusive)).To(And(ContainSubstring("writing the report"), ContainSubstring("file too large")))
	g.Expect(filepath.Join(r.out, "report.json")).NotTo(BeAnExistingFile())
}
