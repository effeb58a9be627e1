package explore

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/campaign/suite"
	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/longtest"
)

// dieOnce ends as the Go runtime would if it finds the file, which it takes away.
const dieOnce = `if rm "$0" 2>/dev/null; then echo "fatal error: concurrent map writes"; exit 2; fi; exec sleep 600`

func TestACrashThatNeverComesAgainFailsAndKeepsItsLog(t *testing.T) {
	longtest.Mark(t)
	g, s, trigger := NewWithT(t), specimenSubject(t, "per-namespace"), filepath.Join(t.TempDir(), "trigger")
	s.Processes = append(s.Processes, subject.Process{Name: "flaky", Command: []string{"sh", "-c", dieOnce, trigger}, ReadyAtOnce: true})
	afterPreflight := tripwire{"Learning the traffic", func() { g.Expect(os.WriteFile(trigger, nil, 0o600)).To(Succeed()) }}
	report, dir := explore(t.Context(), t, Options{Subject: s, Seed: 1, Plans: 1}, afterPreflight)

	failed, _ := lastFailure(g, report, dir)
	g.Expect(failed.Violations).To(HaveEach(HaveField("Check", check.Crash)))
	g.Expect(failed.Notes).To(ContainElement(HavePrefix("not shrunk")))
	g.Expect(os.ReadFile(filepath.Join(dir, failed.Logs["flaky"]))).To(ContainSubstring("concurrent map writes"))
}

func TestAnotherCrashThatShrinkingMeetsIsReportedToo(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	recording, err := suite.Record(suite.Output{Terminal: io.Discard, Dir: dir, ReplayCommand: filepath.Base}, "subject", 0, nil)
	g.Expect(err).NotTo(HaveOccurred())
	crashIn := func(frame string) result.Scenario {
		res := violating(check.Crash, check.NotServed)
		res.Name, res.Violations[0].Identity.Frame, res.Output = "plan", frame, map[string][]byte{"manager": []byte(frame)}
		return res
	}
	w, plan := &worker{exploration: &exploration{recording: recording}}, &scenario.Scenario{}
	for _, res := range []result.Scenario{crashIn("known"), violating(check.NotServed), crashIn("other"), crashIn("other")} {
		w.noteCrash(plan, res)
	}
	g.Expect(recording.Add(0, crashIn("known"), plan)).To(Succeed())
	g.Expect(w.reportCrashes(0)).To(Succeed())

	g.Expect(recording.Finish(nil).Scenarios).To(ConsistOf(HaveField("Name", "plan"), And(HaveField("Name", "plan-crash-2"), HaveField("Violations", HaveLen(1)))))
	g.Expect(os.ReadFile(filepath.Join(dir, "logs/plan-crash-2.manager.log"))).To(BeEquivalentTo("other"))
}
