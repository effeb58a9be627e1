//go:build linux

package launch

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

func TestADumpIsKeptOutOfTheLog(t *testing.T) {
	for onSignal, complaint := range map[string]string{
		`echo "SIGABRT: abort"; echo "fatal error: stacks"; exit 2`: "",
		`exit 0`: "catches SIGABRT",
	} {
		g := NewWithT(t)
		_, p := prepared(t, shell(`trap '`+onSignal+`' ABRT; echo up; sleep 600 & wait`))
		g.Expect(p.Start()).To(Succeed())
		g.Eventually(p.LogTail, patience).Should(ContainElement("up"))
		dump, err := p.Abort(p.PIDs()[0])
		if complaint == "" {
			g.Expect(dump, err).To(HaveSuffix("stacks\n"))
		} else {
			g.Expect(err).To(MatchError(ContainSubstring(complaint)))
		}
		g.Expect(p.LogTail()).To(ConsistOf("up"))
		g.Expect(p.options.Recorder.History().Events).NotTo(ContainElement(HaveField("Process.What", BeElementOf(history.Exited, history.Panicked))))
	}
}
