package suite

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

func someJobs(n int) (jobs []Job) {
	for i := range n {
		jobs = append(jobs, Job{Scenario: &scenario.Scenario{Name: fmt.Sprint("s", i), Steps: []scenario.Step{{Join: []string{"team-a"}}}}})
	}
	return jobs
}

func labels(jobs []Job) (all []string) {
	for _, job := range jobs {
		all = append(all, job.Label())
	}
	return all
}

func TestRepeatNumbersItsRounds(t *testing.T) {
	g := NewWithT(t)
	g.Expect(labels(Repeat(someJobs(2), 1))).To(HaveExactElements("s0", "s1"))
	g.Expect(labels(Repeat(someJobs(2), 2))).To(HaveExactElements("s0 #1", "s1 #1", "s0 #2", "s1 #2"))
}

func share(jobs []Job, index, count int) ([]Job, *result.Shard) {
	plan := Plan{Subject: &subject.Subject{}, Jobs: jobs}
	plan.Share(index, count)
	return plan.Jobs, plan.Shard
}

func TestShardsShareOutEveryJobOnce(t *testing.T) {
	g, jobs := NewWithT(t), Repeat(someJobs(4), 2)
	_, whole := share(jobs, 1, 1)
	for count := 1; count <= 10; count++ {
		var all []Job
		for index := 1; index <= count; index++ {
			own, shard := share(jobs, index, count)
			g.Expect(*shard).To(Equal(result.Shard{Index: index, Count: count, Selection: whole.Selection}))
			g.Expect(len(own) - len(jobs)/count).To(BeElementOf(0, 1))
			all = append(all, own...)
		}
		g.Expect(labels(all)).To(ConsistOf(labels(jobs)))
	}
	jobs[0].Scenario.HTTP1 = true
	_, edited := share(jobs, 1, 1)
	g.Expect(edited.Selection).NotTo(Equal(whole.Selection))
}

func TestUnusedWaivers(t *testing.T) {
	s := &subject.Subject{Waivers: []subject.Waiver{
		{Check: check.MetricLeak, Reason: "still occurs"},
		{Check: check.WatchLeak, Reason: "mended"},
		{Check: check.MetricLeak, Reason: "other process", Process: "router"},
		{Check: check.Crash, Reason: "not run", Scenario: "restart"},
		{Check: check.Crash, Reason: "skipped", Scenario: "outage"},
	}}
	NewWithT(t).Expect(notesOnWaivers(s, []result.Scenario{
		{Name: "leave", Verdict: result.Pass, Waived: []result.Violation{{Check: check.MetricLeak, Process: "manager"}}},
		{Name: "outage", Verdict: result.Skipped},
	})).To(ConsistOf(ContainSubstring("(mended)"), ContainSubstring("(other process)")))
}

func TestAWaiverThatMissesAFindingOfItsCheckSaysWhy(t *testing.T) {
	s := &subject.Subject{Waivers: []subject.Waiver{
		{Finding: "crash-000001", Reason: "old"},
		{Finding: "crash-000002", Reason: "racy", Scenarios: []string{"restart"}},
	}}
	NewWithT(t).Expect(notesOnWaivers(s, []result.Scenario{
		{Name: "leave", Verdict: result.Fail, Violations: []result.Violation{{Check: check.Crash, Finding: "crash-000002"}}},
	})).To(HaveExactElements(MatchRegexp(`\(old\).*an earlier release`), ContainSubstring("(racy) does not cover")))
}

func TestARecordingKeepsThePlansOrderAndWhyItEnded(t *testing.T) {
	t.Setenv("GITHUB_STEP_SUMMARY", "")
	g, dir, sc := NewWithT(t), t.TempDir(), someJobs(1)[0].Scenario
	recording, err := Record(Output{Terminal: io.Discard, Dir: dir, ReplayCommand: func(file string) string { return "run " + file }}, "op", 3, nil)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(recording.Add(2, result.Scenario{Name: "late", Verdict: result.Fail}, sc)).To(Succeed())
	g.Expect(recording.Add(0, result.Scenario{Name: "early", Verdict: result.Pass}, sc)).To(Succeed())
	recording.Note("once", "once")

	report := recording.Finish(errors.New("interrupted"))
	replay := filepath.Join(dir, "failures", "late.yaml")
	g.Expect(report.Scenarios).To(HaveExactElements(HaveField("File", ""), HaveField("Replay", "run "+replay)))
	g.Expect(scenario.Load(replay)).To(HaveField("Name", sc.Name))
	g.Expect(report).To(And(HaveField("Error", "interrupted"), HaveField("Notes", ConsistOf("once"))))
}

func TestWhatCannotApplyIsListedAsSkippedOnlyIfNothingElseRan(t *testing.T) {
	t.Setenv("GITHUB_STEP_SUMMARY", "")
	g := NewWithT(t)
	finish := func(others ...result.Scenario) *result.Report {
		recording, err := Record(Output{Terminal: io.Discard, Dir: t.TempDir()}, "op", 3, nil)
		g.Expect(err).NotTo(HaveOccurred())
		recording.addInapplicable(0, check.Unrun("lease", result.Skipped, "no Lease"))
		recording.addInapplicable(1, check.Unrun("token", result.Skipped, "no Pod"))
		for _, res := range others {
			g.Expect(recording.Add(2, res, nil)).To(Succeed())
		}
		g.Expect(recording.reportInapplicable()).To(Equal(2 * len(others)))
		return recording.Finish(nil)
	}
	g.Expect(finish(result.Scenario{Name: "ran", Verdict: result.Pass})).To(And(
		HaveField("Scenarios", HaveLen(1)), HaveField("NotApplicable", Equal(map[string]string{"lease": "no Lease", "token": "no Pod"})), HaveField("ExitCode()", 0)))
	g.Expect(finish()).To(And(HaveField("Scenarios", HaveLen(2)), HaveField("ExitCode()", 3)))
}
