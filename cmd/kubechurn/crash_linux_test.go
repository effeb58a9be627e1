package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"sync"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/fatal"
	"github.com/kubechurn/kubechurn/internal/harness/secret"
	"github.com/kubechurn/kubechurn/internal/supervise"
)

// envBug names one of plantedBugs, which a worker runs into at SIGUSR1.
const envBug = "KUBECHURN_TEST_BUG"

var plantedBugs = map[string]func(){
	"goroutine": func() {
		secret.Keep(hiddenValue)
		panic("cannot use " + hiddenValue)
	},
	"runtime": func() { new(sync.Mutex).Unlock() },
	"handler": func() {
		server := httptest.NewServer(fatal.OnPanic(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic("in a handler") })))
		if response, err := server.Client().Get(server.URL); err == nil {
			response.Body.Close()
		}
	},
}

func init() {
	if bug := plantedBugs[os.Getenv(envBug)]; bug != nil && supervise.IsWorker() {
		signals := make(chan os.Signal, 1)
		signal.Notify(signals, syscall.SIGUSR1)
		go func() {
			<-signals
			bug()
		}()
	}
}

// worker is the process that does the command's work.
func (c *invocation) worker() int { return familyOf(c.t, c.Process.Pid)[0].PID }

// startReading starts a command that waits for its file for as long as the test lasts.
func startReading(t *testing.T, env ...string) *invocation {
	g, dir := NewWithT(t), t.TempDir()
	pipe := filepath.Join(dir, "report.json")
	g.Expect(syscall.Mkfifo(pipe, 0o600)).To(Succeed())
	c := command(t, dir, "report", pipe)
	c.Env = append(append(c.Env, "TMPDIR="+dir), env...)
	c.start()
	// This returns once the command has opened the other end.
	writer, err := os.OpenFile(pipe, os.O_WRONLY, 0)
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { writer.Close() })
	return c
}

var requestToReport = regexp.MustCompile(`(?m)^This is a bug in kubechurn. Please report it, with the stack in (.+)\n\z`)

func TestABugOfOurOwnIsTwoLinesAndAFile(t *testing.T) {
	t.Parallel()
	for bug, headline := range map[string]string{
		"goroutine": "panic: cannot use [secret]", "runtime": "fatal error: sync: unlock of unlocked mutex", "handler": "panic: in a handler",
	} {
		g, c := NewWithT(t), startReading(t, envBug+"="+bug)
		g.Expect(syscall.Kill(c.worker(), syscall.SIGUSR1)).To(Succeed())
		status, output := c.finish()
		g.Expect(status).To(Equal(exitInconclusive), output)
		g.Expect(requestToReport.ReplaceAllString(output, "")).To(Equal("kubechurn: internal error: " + headline + "\n"))
		g.Expect(fileText(t, requestToReport.FindStringSubmatch(output)[1])).To(And(
			HavePrefix(describeBuild()), ContainSubstring(headline), ContainSubstring("crash_linux_test.go"), Not(ContainSubstring(hiddenValue))))
	}
}

func TestAWorkerThatIsKilledIsNoVerdict(t *testing.T) {
	t.Parallel()
	g, c := NewWithT(t), startReading(t)
	g.Expect(syscall.Kill(c.worker(), syscall.SIGKILL)).To(Succeed())
	status, output := c.finish()
	g.Expect(status).To(Equal(exitInconclusive))
	g.Expect(output).To(Equal("kubechurn: the worker process ended with signal: killed\n"))
}

func TestASecondInterruptEndsACommandAtOnce(t *testing.T) {
	t.Parallel()
	g, c := NewWithT(t), startReading(t)
	worker := c.worker()
	g.Eventually(func() bool {
		_ = c.Process.Signal(syscall.SIGTERM)
		return isAlive(worker)
	}, patience).Should(BeFalse())
	_, output := c.finish()
	g.Expect(output).To(BeEmpty())
	g.Expect(c.ProcessState.String()).To(Equal("signal: terminated"))
}

func TestABugOfOurOwnLeavesNoServerAndNoVerdict(t *testing.T) {
	t.Parallel()
	g, r := NewWithT(t), startHeldRun(t, func(c *invocation) { c.Env = append(c.Env, envBug+"=runtime") })
	g.Expect(syscall.Kill(r.worker(), syscall.SIGUSR1)).To(Succeed())
	g.Expect(r.endsCleanly(exitInconclusive)).To(MatchRegexp(`the stack in out/kubechurn-crash-\d+\.txt`))
	exits(t, exitBadInput, r.Dir, "report out")
}

func TestTheReferenceControllerCrashesAsAnyGoProgramDoes(t *testing.T) {
	t.Parallel()
	g, dir := NewWithT(t), t.TempDir()
	pipe := filepath.Join(dir, "kubeconfig")
	g.Expect(syscall.Mkfifo(pipe, 0o600)).To(Succeed())
	c := command(t, dir, "controller")
	c.Env = append(c.Env, "KUBECONFIG="+pipe)
	c.start()
	writer, err := os.OpenFile(pipe, os.O_WRONLY, 0)
	g.Expect(err).NotTo(HaveOccurred())
	defer writer.Close()
	g.Expect(familyOf(t, c.Process.Pid)).To(BeEmpty())
	g.Expect(c.Process.Signal(syscall.SIGABRT)).To(Succeed())
	status, output := c.finish()
	g.Expect(status).To(Equal(2))
	g.Expect(output).To(And(HavePrefix("SIGABRT"), ContainSubstring("goroutine 1 ")))
}
