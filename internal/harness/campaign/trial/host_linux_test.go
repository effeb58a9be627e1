package trial

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/session"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile/filetest"
)

func TestWithNamespacesForbiddenAWorkloadAndItsWebhookRunOnTheHost(t *testing.T) {
	g := NewWithT(t)
	if os.Getenv("FORBIDDEN") == "" {
		needPods(t)
		again := exec.CommandContext(t.Context(), "/proc/self/exe", "-test.run=^"+t.Name()+"$", "-test.v")
		again.Env = append(os.Environ(), "FORBIDDEN=1")
		again.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}, GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
		}
		output, _ := again.CombinedOutput()
		g.Expect(string(output)).To(ContainSubstring("--- PASS: " + t.Name()))
		return
	}
	// The limit is that of this test's own user namespace.
	g.Expect(os.WriteFile("/proc/sys/user/max_user_namespaces", []byte("0"), 0)).To(Succeed())
	original := specimenSubject(t, "guarding")
	toFreePorts := strings.NewReplacer("8080", freePort(t), "9443", freePort(t))
	for _, path := range []string{original.File, filepath.Join(original.Dir, "deployment.yaml")} {
		g.Expect(os.WriteFile(path, []byte(toFreePorts.Replace(filetest.Read(t, path))), 0o644)).To(Succeed())
	}
	s, err := subject.Load(original.File)
	g.Expect(err).NotTo(HaveOccurred())
	s.Processes[0].Command = original.Processes[0].Command

	g.Expect(session.IsExclusive(s)).To(BeTrue())
	g.Expect(shared.Prepare(t.Context(), s)).To(HaveField("Notes", ContainElement(And(
		ContainSubstring("manager ran on the host"), ContainSubstring("sudo sysctl user.max_user_namespaces")))))
	res := playBuiltin(t, s, "delete-recreate")
	g.Expect(res.Verdict).To(Equal(result.Pass))
	g.Expect(res.Notes).To(ContainElement(ContainSubstring("delete its inputs first")), "the webhook was not called")
	g.Expect(playBuiltin(t, s, "token-rotation")).To(And(HaveField("Inapplicable", true), HaveField("Reason", ContainSubstring("Pod"))))

	needsAccount := loadFolder(t, map[string]string{
		"subject.yaml": "version: 1\nprocesses: [{name: main, pod: true, command: [cat, /var/run/secrets/kubernetes.io/serviceaccount/none]}]" + anyTenant,
	})
	g.Expect(failedPreflight(t, needsAccount)).To(MatchError(ContainSubstring("main found no mounted account")))
}
