package child

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"
)

func needPods(t *testing.T) *WithT {
	if err := TryPod(t.TempDir()); err != nil {
		t.Skip(err)
	}
	return setUp(t)
}

func podSpec(rootDir, script string, output io.Writer, mounts ...Mount) Spec {
	return Spec{
		Command: []string{"bash", "-c", script}, Dir: "/", Output: output,
		Pod: &Pod{Hostname: "manager-0", RootDir: rootDir, Mounts: mounts}, BeforeStart: func(*Network) error { return nil },
	}
}

func outputOf(g *WithT, spec Spec) string {
	var output Tail
	spec.Output = &output
	p, err := Start(spec)
	g.Expect(err).NotTo(HaveOccurred())
	defer p.Kill()
	g.Eventually(p.Done()).Should(BeClosed())
	return output.String()
}

// again runs the test in a process with those attributes, and there returns true.
func again(t *testing.T, attributes *syscall.SysProcAttr) bool {
	if os.Getenv("AGAIN") != "" {
		return true
	}
	cmd := exec.CommandContext(t.Context(), "/proc/self/exe", "-test.run=^"+t.Name()+"$", "-test.v")
	cmd.Env, cmd.Dir, cmd.SysProcAttr = append(os.Environ(), "AGAIN=1", "TMPDIR=/tmp"), "/", attributes
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil || strings.Contains(string(output), "--- SKIP") {
		t.Skipf("%v %s", err, output)
	}
	NewWithT(t).Expect(string(output)).To(ContainSubstring("--- PASS: " + t.Name()))
	return false
}

func TestAnUnprivilegedUserRunsAPodThatLeavesNothingOnTheHost(t *testing.T) {
	const nobody = 65534
	if os.Geteuid() == 0 && !again(t, &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}) {
		return
	}
	g := needPods(t)
	volume, scratch, hosts := t.TempDir(), t.TempDir(), t.TempDir()
	g.Expect(os.WriteFile(filepath.Join(volume, "key"), []byte("value\n"), 0o644)).To(Succeed())
	lacking := []string{"/etc/kubechurn-test/conf", "/kubechurn-test", "/var/run/kubechurn-test/token"}
	spec := podSpec(t.TempDir(), fmt.Sprintf(`
cat %s/key %s %s/key /proc/sys/kernel/hostname
touch /kubechurn-test-made /scratch/made && echo wrote its own
touch %[1]s/made || echo volume is read-only
touch %[4]s/made || echo host is read-only
umount %[1]s || echo cannot unmount
python3 -c 'import socket; socket.create_server(("", 443))' && echo bound 443`, lacking[0], lacking[1], lacking[2], hosts), nil,
		Mount{Source: volume, Target: lacking[0], ReadOnly: true}, Mount{Source: filepath.Join(volume, "key"), Target: lacking[1]},
		Mount{Source: volume, Target: lacking[2]}, Mount{Source: scratch, Target: "/scratch"})

	g.Expect(outputOf(g, spec)).To(And(
		HavePrefix("value\nvalue\nvalue\nmanager-0\nwrote its own\n"), ContainSubstring("volume is read-only"),
		ContainSubstring("host is read-only"), ContainSubstring("cannot unmount"), ContainSubstring("bound 443")))
	g.Expect(filepath.Join(scratch, "made")).To(BeAnExistingFile())
	for _, path := range []string{"/etc/kubechurn-test", "/kubechurn-test", "/kubechurn-test-made", "/var/run/kubechurn-test", hosts + "/made"} {
		g.Expect(path).NotTo(BeAnExistingFile())
	}
}

func TestAPodReachesOnlyTheListenersThatAreMeantForIt(t *testing.T) {
	g := needPods(t)
	onHost, err := net.Listen("tcp", Loopback(0))
	g.Expect(err).NotTo(HaveOccurred())
	defer onHost.Close()
	abstract, err := net.Listen("unix", "@kubechurn-test-"+strconv.Itoa(os.Getpid()))
	g.Expect(err).NotTo(HaveOccurred())
	defer abstract.Close()

	spec := podSpec(t.TempDir(), fmt.Sprintf(`
cat </dev/tcp/127.0.0.1/443
: </dev/tcp/127.0.0.1/%d || echo no host port
python3 -c 'import socket; socket.socket(socket.AF_UNIX).connect("\0%s")' || echo no abstract socket
echo interfaces $(tail -n +3 /proc/net/dev | cut -d: -f1 | grep -c '^ *\(lo\|eth\|en\|wl\)') routes $(tail -n +2 /proc/net/route | wc -l)`,
		onHost.Addr().(*net.TCPAddr).Port, abstract.Addr().String()[1:]), nil)
	spec.BeforeStart = func(n *Network) error {
		meant, err := n.Listen(443)
		go func() {
			defer meant.Close()
			if conn, err := meant.Accept(); err == nil {
				_, _ = io.WriteString(conn, "meant for it\n")
				_ = conn.Close()
			}
		}()
		return err
	}
	g.Expect(outputOf(g, spec)).To(And(
		HavePrefix("meant for it"), ContainSubstring("no host port"), ContainSubstring("no abstract socket"), ContainSubstring("interfaces 1 routes 0")))
}

func TestTwoPodsListenOnOnePort(t *testing.T) {
	g := needPods(t)
	networks := map[string]*Network{}
	for _, name := range []string{"first", "second"} {
		spec := podSpec(t.TempDir(), `exec python3 -c 'import socket; socket.create_server(("", 8080)).accept()[0].send(b"`+name+`")'`, nil)
		spec.BeforeStart = func(n *Network) error {
			networks[name] = n
			return nil
		}
		p, err := Start(spec)
		g.Expect(err).NotTo(HaveOccurred())
		defer p.Kill()
	}
	for name, network := range networks {
		var conn net.Conn
		g.Eventually(func() (err error) {
			conn, err = network.Dial(t.Context(), Loopback(8080))
			return err
		}).Should(Succeed())
		g.Expect(io.ReadAll(conn)).To(BeEquivalentTo(name))
		g.Expect(conn.Close()).To(Succeed())
	}
}

func TestAKilledCallerLeavesNoProcessOrMountOfAPod(t *testing.T) {
	g := needPods(t)
	var output Tail
	rootDir := t.TempDir()
	caller := exec.Command(os.Args[0])
	caller.Env, caller.Stdout = append(os.Environ(), envScript+"="+family, envStage+"="+rootDir), &output
	g.Expect(caller.Start()).To(Succeed())
	defer func() { _ = caller.Process.Kill() }()
	pids := awaitFamily(g, &output)
	watchdog, _ := inspect(pids[0])
	mounts, err := os.Readlink(fmt.Sprintf("/proc/%d/ns/mnt", pids[0]))
	g.Expect(os.Readlink("/proc/self/ns/mnt")).NotTo(Equal(mounts), "it is not in a Pod: %v", err)

	g.Expect(caller.Process.Kill()).To(Succeed())
	g.Expect(caller.Wait()).To(MatchError("signal: killed"))
	g.Eventually(living).WithArguments(append(pids, watchdog)).Should(BeEmpty())
	g.Expect(os.ReadFile("/proc/self/mountinfo")).NotTo(ContainSubstring(rootDir))
	g.Expect(os.ReadDir(rootDir)).To(BeEmpty())
}

func TestTryPodSaysHowToAllowNamespaces(t *testing.T) {
	if !again(t, &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}, GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
	}) {
		return
	}
	g := needPods(t)
	// The limit is that of this test's own user namespace.
	g.Expect(os.WriteFile("/proc/sys/user/max_user_namespaces", []byte("0"), 0)).To(Succeed())
	g.Expect(TryPod(t.TempDir())).To(MatchError(ContainSubstring("sudo sysctl user.max_user_namespaces=")))
}
