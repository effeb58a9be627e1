package trial

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/result"
)

func TestNothingIsHeldAgainstTheSubjectOnceTheHarnessWasStopped(t *testing.T) {
	g, s := NewWithT(t), specimenSubject(t, "informer-outlives-tenant")
	s.Timeouts.Released = time.Second
	stopsAtLeave := Options{OnStep: func(step string) {
		if strings.HasPrefix(step, "leave") {
			g.Expect(exec.CommandContext(t.Context(), "sh", "-c", fmt.Sprintf("kill -STOP %d; sleep 2; kill -CONT %[1]d", os.Getpid())).Run()).To(Succeed())
		}
	}}
	g.Expect(play(t, s, stopsAtLeave, "[{join: team-a}, {expect: {served: team-a}}, {leave: team-a}]")).To(
		verdict(result.Inconclusive, "kubechurn itself was stopped for"))
}
