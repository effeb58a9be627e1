package launch

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/session/pod"
)

const madeUpToken = "made-up-host-token"

// inAPod runs the test again in a private mount namespace, and there mounts a made-up token and returns true.
func inAPod(t *testing.T) bool {
	g := NewWithT(t)
	if os.Getenv("IN_A_POD") != "" {
		g.Expect(syscall.Mount("tmpfs", "/var/run", "tmpfs", 0, "")).To(Succeed())
		g.Expect(os.MkdirAll(pod.AccountDir, 0o755)).To(Succeed())
		g.Expect(os.WriteFile(filepath.Join(pod.AccountDir, "token"), []byte(madeUpToken+"\n"), 0o644)).To(Succeed())
		return true
	}
	again := exec.CommandContext(t.Context(), "/proc/self/exe", "-test.run=^"+t.Name()+"$", "-test.v")
	again.Env = append(os.Environ(), "IN_A_POD=1")
	again.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}, GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
	}
	output, err := again.CombinedOutput()
	if again.ProcessState == nil {
		t.Skipf("user namespaces are not allowed here: %v", err)
	}
	g.Expect(string(output)).To(ContainSubstring("--- PASS: " + t.Name()))
	return false
}

func TestAChildCannotReadTheHostsToken(t *testing.T) {
	if !inAPod(t) {
		return
	}
	g := NewWithT(t)
	_, p := prepared(t, shell(fmt.Sprintf("umount %s; cat %[1]s/token /proc/%d/root%[1]s/token; echo end", pod.AccountDir, os.Getpid())))
	g.Expect(p.Start()).To(Succeed())
	g.Eventually(p.LogTail, patience).Should(ContainElement("end"))
	g.Expect(string(p.Output())).NotTo(ContainSubstring(madeUpToken))
	g.Expect(HostHasToken()).To(BeTrue(), "the host must keep it")
}

func TestAChildIsRefusedWhereTheTokenCannotBeHidden(t *testing.T) {
	if !inAPod(t) {
		return
	}
	g := NewWithT(t)
	// The limit is that of this test's own user namespace.
	g.Expect(os.WriteFile("/proc/sys/user/max_user_namespaces", []byte("0"), 0)).To(Succeed())
	_, p := prepared(t, shell("true"))
	g.Expect(p.Start()).To(MatchError(And(ContainSubstring(pod.AccountDir), ContainSubstring("automountServiceAccountToken"))))
}
