package child

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"go.uber.org/goleak"
)

// envScript turns the test binary into a caller that starts a script and waits to be killed.
// With envStage, it does so in a Pod.
const envScript, envStage = "CHILD_TEST_SCRIPT", "CHILD_TEST_STAGE"

func TestMain(m *testing.M) {
	if script := os.Getenv(envScript); script != "" {
		spec := Spec{Command: []string{"sh", "-c", script}, Output: os.Stdout}
		if rootDir := os.Getenv(envStage); rootDir != "" {
			spec.Pod, spec.BeforeStart = &Pod{Hostname: "pod", RootDir: rootDir}, func(*Network) error { return nil }
		}
		p, err := Start(spec)
		if err != nil {
			panic(err)
		}
		<-p.Done()
		return
	}
	goleak.VerifyTestMain(m)
}

func setUp(t *testing.T) *WithT {
	t.Parallel()
	g := NewWithT(t)
	g.SetDefaultEventuallyTimeout(time.Minute)
	return g
}

func script(t *testing.T, text string) (*Process, *Tail) {
	t.Helper()
	output := &Tail{}
	p, err := Start(Spec{Command: []string{"sh", "-c", text}, Output: output})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Kill)
	return p, output
}

func TestDeliversOutputAndStatus(t *testing.T) {
	g := setUp(t)
	p, output := script(t, "echo out; echo err >&2; exit 2")
	g.Eventually(p.Done()).Should(BeClosed())
	g.Expect(output.String()).To(Equal("out\nerr\n"))
	g.Expect(p.Status()).To(Equal("exit status 2"))
	g.Expect(p.PIDs()).To(BeEmpty())
	g.Expect(p.Stop(time.Minute)).To(BeFalse())
}

func TestPassesArgumentsEnvironmentAndFolderVerbatim(t *testing.T) {
	g := setUp(t)
	dir := filepath.Join(t.TempDir(), "a folder")
	g.Expect(os.Mkdir(dir, 0o755)).To(Succeed())
	g.Expect(os.WriteFile(filepath.Join(dir, "tool"), []byte(`echo "$1|$A|$HOME|${PWD##*/}"`), 0o644)).To(Succeed())
	g.Expect(os.Symlink("/bin/sh", filepath.Join(dir, "sh"))).To(Succeed())
	var output Tail
	p, err := Start(Spec{Command: []string{"./sh", "tool", "$A; *"}, Env: []string{"A=first", "A=last"}, Dir: dir, Output: &output})
	g.Expect(err).NotTo(HaveOccurred())
	defer p.Kill()
	g.Eventually(p.Done()).Should(BeClosed())
	g.Expect(output.String()).To(Equal("$A; *|last||a folder\n"))
}

func TestSaysWhyItCannotStart(t *testing.T) {
	g := setUp(t)
	plain := filepath.Join(t.TempDir(), "plain")
	g.Expect(os.WriteFile(plain, nil, 0o644)).To(Succeed())
	for want, spec := range map[string]Spec{
		"the command is empty":                   {},
		`"no-such-program": executable file`:     {Command: []string{"no-such-program"}},
		"start ./missing: no such file":          {Command: []string{"./missing"}},
		plain + ": permission denied":            {Command: []string{plain}},
		"working directory of sh: stat /no/such": {Command: []string{"sh"}, Dir: "/no/such"},
	} {
		_, err := Start(spec)
		g.Expect(err).To(MatchError(ContainSubstring(want)))
	}
}

func TestLosesNoOutput(t *testing.T) {
	g := setUp(t)
	var output bytes.Buffer
	p, err := Start(Spec{Command: []string{"head", "-c", "5000000", "/dev/zero"}, Output: &output})
	g.Expect(err).NotTo(HaveOccurred())
	defer p.Kill()
	g.Eventually(p.Done()).Should(BeClosed())
	g.Expect(output.Len()).To(Equal(5000000))
}

func TestDoneDoesNotWaitForAGrandchildThatHoldsThePipe(t *testing.T) {
	for _, grandchild := range []string{"sleep 600", "yes"} {
		t.Run(grandchild, func(t *testing.T) {
			g := setUp(t)
			p, _ := script(t, grandchild+" & exit 3")
			g.Eventually(p.Done()).Should(BeClosed())
			g.Expect(p.Status()).To(Equal("exit status 3"))
		})
	}
}

func TestStopAsksFirst(t *testing.T) {
	g := setUp(t)
	p, output := script(t, `trap 'echo bye; exit 0' TERM; echo ready; while :; do sleep 0.05; done`)
	g.Eventually(output.String).Should(ContainSubstring("ready"))
	g.Expect(p.Status()).To(BeEmpty())
	g.Expect(syscall.Getpgid(p.PIDs()[0])).To(Equal(p.PIDs()[0]))
	g.Expect(p.Stop(time.Minute)).To(BeFalse())
	g.Expect(output.String()).To(ContainSubstring("bye"))
	g.Expect(p.Status()).To(Equal("exit status 0"))
}

func TestStopKillsAProcessThatIgnoresIt(t *testing.T) {
	g := setUp(t)
	p, output := script(t, `trap '' TERM; echo ready; sleep 600`)
	g.Eventually(output.String).Should(ContainSubstring("ready"))
	g.Expect(p.Stop(50 * time.Millisecond)).To(BeTrue())
	g.Expect(p.Status()).To(Equal("signal: killed"))
}

func TestHandoverAppendsTheLibrarysArguments(t *testing.T) {
	g := setUp(t)
	var output Tail
	h, err := HandOver(Spec{Command: []string{"echo", "ours"}, Output: &output}, t.TempDir())
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(exec.Command(h.Path, "--help").CombinedOutput()).To(BeEmpty())
	cmd := exec.Command(h.Path, "theirs")
	cmd.Stdout, cmd.Stderr = h.Stdout, h.Stderr
	g.Expect(cmd.Run()).To(Succeed())
	p, err := h.Process()
	g.Expect(err).NotTo(HaveOccurred())
	p.Kill()
	g.Expect(output.String()).To(Equal("ours theirs\n"))
}

func TestTailKeepsTheEnd(t *testing.T) {
	g := setUp(t)
	var tail Tail
	g.Expect(tail.Quote(2)).To(BeEmpty())
	fmt.Fprint(&tail, strings.Repeat("old\n", tailBytes), "one\ntwo\n")
	g.Expect(tail.String()).To(HaveLen(tailBytes))
	g.Expect(tail.Quote(2)).To(Equal("\n    one\n    two"))
}
