package main

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/report"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

func judgedAgain(t *testing.T, out string, saved result.Scenario, s *subject.Subject) result.Scenario {
	t.Helper()
	h, err := report.ReadHistory(out, saved.HistoryFile)
	if err != nil {
		t.Fatal(err)
	}
	return check.Judge(h, s)
}

func TestSavedHistoriesGiveTheRunsVerdictsAgain(t *testing.T) {
	t.Parallel()
	g, dir := NewWithT(t), t.TempDir()
	file := specimenSubject(t, dir, "stopped-informer-reused")
	editFile(t, file, "tenant:\n", "waive: [{check: not-served, scenario: excused, reason: known upstream}]\ntenant:\n")
	for name, steps := range map[string]string{
		"passes": leaveSteps, "fails": readdSteps, "excused": readdSteps,
		"unfired":  servedSteps + "  - fault: {name: idle, match: {resource: pods}, status: 500}\n",
		"compared": servedSteps + "  - fault: {name: lost, match: {verbs: [create]}, loseResponse: true, times: 1}\n  - expect: {served: team-a}\n",
	} {
		putFile(t, filepath.Join(dir, "own", name+".yaml"), steps)
	}
	output := exits(t, exitViolation, dir, "run own --subject subject.yaml --parallel 1 --out out")
	g.Expect(output).To(ContainSubstring(" (known upstream) excused 1 violation in excused, and cut short excused"))

	out := filepath.Join(dir, "out")
	saved := savedReport(t, out)
	g.Expect(saved.Scenarios).To(ConsistOf(entry("passes", result.Pass), entry("compared", result.Pass), entry("fails", result.Fail),
		entry("excused", result.Skipped), entry("unfired", result.Inconclusive)))
	g.Expect(saved.Checked).To(And(HaveLen(len(check.IDs())),
		HaveKeyWithValue(check.Crash, 5), HaveKeyWithValue(check.WatchLeak, 3), HaveKeyWithValue(check.StateDiverged, 1), HaveKeyWithValue(check.HotLoop, 0)))
	s, err := subject.Load(file)
	g.Expect(err).NotTo(HaveOccurred())
	for _, want := range saved.Scenarios {
		got := judgedAgain(t, out, want, s)
		// The rest says how the run was made and where it was saved.
		got.History, got.Seconds, got.Source, got.Requested = nil, want.Seconds, want.Source, want.Requested
		got.File, got.Replay, got.Logs, got.HistoryFile = want.File, want.Replay, want.Logs, want.HistoryFile
		got.Steps = want.Steps
		for _, quoting := range [][]result.Violation{want.Violations, want.Waived} {
			for i := range quoting {
				quoting[i].Log = nil
			}
		}
		g.Expect(got).To(Equal(want))
	}
}

// The folder is frozen, as the first release wrote it: every later one has to open it.
func TestAFolderOfTheFirstReleaseOpensAndItsViolationsAreFoundAgain(t *testing.T) {
	t.Parallel()
	g, dir := NewWithT(t), t.TempDir()
	g.Expect(os.CopyFS(dir, os.DirFS("testdata/v1/run"))).To(Succeed())
	g.Expect(exits(t, exitViolation, dir, "report .")).To(And(
		ContainSubstring("2 passed, 1 failed, 1 skipped"), ContainSubstring("serviceaccounts: 5 after faults, 4 without"),
		ContainSubstring("Not checked: goroutine-leak: manager has no pprof"), Not(ContainSubstring("Checked"))))
	g.Expect(fileText(t, filepath.Join(dir, "report.html"))).To(And(ContainSubstring("silence (watch stall)"), Not(ContainSubstring("cannot be read"))))
	for _, saved := range savedReport(t, dir).Scenarios {
		if saved.Verdict != result.Skipped {
			got := judgedAgain(t, dir, saved, &subject.Subject{}).Violations
			for i := range min(len(got), len(saved.Violations)) {
				// The first release had none of the first three, and guessed at the fourth.
				got[i].Finding, got[i].Identity, got[i].Requests, got[i].LikelyCause = "", result.Identity{}, nil, saved.Violations[i].LikelyCause
			}
			g.Expect(got).To(Equal(saved.Violations))
		}
	}
}

func TestShardsOfDifferentRunsAreNotMerged(t *testing.T) {
	t.Parallel()
	g, dir := NewWithT(t), t.TempDir()
	// With nothing in focus no control plane starts, and each shard still says which run it is of.
	for out, flags := range map[string]string{"one": "1/2", "two": "2/2", "buggy": "2/2 --bug informer-leak", "http1": "2/2 --http1"} {
		exits(t, exitInconclusive, dir, "run --focus ^none --out "+out+" --shard "+flags)
	}
	exits(t, exitInconclusive, dir, "report one two --out merged")
	for _, other := range []string{"buggy", "http1"} {
		g.Expect(exits(t, exitBadInput, dir, "report one "+other+" --out merged")).To(ContainSubstring("same arguments"))
	}
	for out, version := range map[string]string{"one": "v1.33.4", "two": "v1.34.3"} {
		editFile(t, filepath.Join(dir, out, "report.json"), `"subject":`, `"kubernetes": "`+version+`", "subject":`)
	}
	g.Expect(exits(t, exitBadInput, dir, "report one two --out merged")).To(ContainSubstring("ran on Kubernetes v1.34.3"))
}
