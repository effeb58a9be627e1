package cluster

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"
)

func TestKilledCallerLeavesNothing(t *testing.T) {
	g := patient(t)
	tmp := privateTemp(t)
	caller := exec.Command(os.Args[0])
	caller.Env, caller.Stderr = append(os.Environ(), envCaller+"=1"), os.Stderr
	_, err := caller.StdinPipe()
	g.Expect(err).NotTo(HaveOccurred())
	output, err := caller.StdoutPipe()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(caller.Start()).To(Succeed())
	defer func() { _ = caller.Process.Kill() }()
	var etcd, apiServer int
	var dir string
	g.Expect(fmt.Fscan(output, &etcd, &apiServer, &dir)).To(Equal(3))
	nextRun := func() {
		_, remove, err := TempDir("next")
		g.Expect(err).NotTo(HaveOccurred())
		remove()
	}
	nextRun()
	g.Expect(dir).To(BeADirectory())

	g.Expect(caller.Process.Kill()).To(Succeed())
	g.Expect(caller.Wait()).To(MatchError("signal: killed"))
	for _, pid := range []int{etcd, apiServer} {
		g.Eventually(syscall.Kill).WithArguments(pid, syscall.Signal(0)).Should(MatchError(syscall.ESRCH))
	}
	nextRun()
	g.Expect(os.ReadDir(tmp)).To(BeEmpty())
}
