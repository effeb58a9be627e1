package main

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/longtest"
)

const (
	servedSteps = "version: 1\nsteps:\n  - join: team-a\n  - expect: {served: team-a}\n"
	leaveSteps  = servedSteps + "  - leave: team-a\n  - expect: {released: team-a}\n"
)

// editFile replaces each old text with the new one after it.
func editFile(t *testing.T, path string, oldNew ...string) {
	t.Helper()
	putFile(t, path, strings.NewReplacer(oldNew...).Replace(fileText(t, path)))
}

func exits(t *testing.T, want int, dir, line string) (output string) {
	t.Helper()
	status, output := runKubechurn(t, dir, strings.Fields(line)...)
	if status != want {
		t.Fatalf("kubechurn %s: exit status %d, want %d\n%s", line, status, want, output)
	}
	return output
}

func entry(name string, verdict result.Verdict) OmegaMatcher {
	return And(HaveField("Name", name), HaveField("Verdict", verdict))
}

func TestAViolationIsPinnedOnItsProcessSavedAndReplayed(t *testing.T) {
	t.Parallel()
	g, dir := NewWithT(t), t.TempDir()
	editFile(t, specimenSubject(t, dir, "per-namespace"), "tenant:\n", `  - name: leaky
    command: ["`+testBinary(t)+`", specimen, --variant=informer-outlives-tenant]
waive:
  - {check: watch-leak, process: manager, reason: another process}
tenant:
`)
	putFile(t, filepath.Join(dir, "leave.yaml"), leaveSteps)
	putFile(t, filepath.Join(dir, "unrun.yaml"), servedSteps)

	output := exits(t, exitViolation, dir, "run leave.yaml unrun.yaml --subject subject.yaml --parallel 1 --fail-fast --out out")
	g.Expect(output).To(And(ContainSubstring("leave.yaml:6"), ContainSubstring("watch-leak: leaky still watches team-a"), ContainSubstring("1 scenario")))
	var report map[string]any
	g.Expect(json.Unmarshal([]byte(fileText(t, filepath.Join(dir, "out", "report.json"))), &report)).To(Succeed())
	positive := BeNumerically(">", 0)
	g.Expect(report).To(And(
		HaveKeyWithValue("version", 1.0), HaveKeyWithValue("subject", "specimen"), HaveKeyWithValue("seconds", positive),
		HaveKeyWithValue("scenarios", ConsistOf(And(
			HaveKeyWithValue("name", "leave"), HaveKeyWithValue("verdict", "fail"), HaveKeyWithValue("seconds", positive),
			HaveKeyWithValue("file", "failures/leave.yaml"),
			HaveKeyWithValue("violations", ConsistOf(And(
				HaveKeyWithValue("check", "watch-leak"), HaveKeyWithValue("process", "leaky"), HaveKeyWithValue("namespace", "team-a"), HaveKey("message"),
			))),
		))),
	))
	failure := savedReport(t, filepath.Join(dir, "out")).Scenarios[0]
	for _, file := range []string{"junit.xml", "report.html", failure.Logs["manager"], failure.Logs["leaky"]} {
		g.Expect(filepath.Join(dir, "out", file)).To(BeARegularFile())
	}

	putFile(t, filepath.Join(dir, "out", "failures", "mine.yaml"), servedSteps)
	g.Expect(exits(t, exitPassed, dir, "validate out")).To(And(ContainSubstring("mine.yaml"), Not(ContainSubstring(failure.File))))
	g.Expect(exits(t, exitPassed, dir, "validate out/failures")).To(ContainSubstring(failure.File))

	g.Expect(output).To(ContainSubstring(failure.Replay))
	g.Expect(exits(t, exitViolation, dir, strings.TrimPrefix(failure.Replay, "kubechurn "))).To(ContainSubstring("watch-leak: leaky"))
}

func TestShardsMergeAndAFaultThatNeverFiredIsInconclusive(t *testing.T) {
	longtest.Mark(t)
	t.Parallel()
	g, dir := NewWithT(t), t.TempDir()
	specimenSubject(t, dir, "per-namespace")
	putFile(t, filepath.Join(dir, "own", "keep-served.yaml"), servedSteps)
	putFile(t, filepath.Join(dir, "own", "keep-unfired.yaml"), servedSteps+"  - fault: {name: idle, match: {resource: pods}, status: 500}\n")
	putFile(t, filepath.Join(dir, "own", "out-of-focus.yaml"), servedSteps)
	const run = "run own --subject subject.yaml --parallel 1 --focus ^keep --repeat 2"

	exits(t, exitPassed, dir, run+" --shard 1/2 --out one")
	g.Expect(exits(t, exitInconclusive, dir, run+" --shard 2/2 --out two")).To(ContainSubstring(`fault "idle" never fired`))
	exits(t, exitInconclusive, dir, "report one two --out merged")
	g.Expect(savedReport(t, filepath.Join(dir, "merged")).Scenarios).To(ConsistOf(
		And(entry("keep-served", result.Pass), HaveField("Run", 1)), And(entry("keep-served", result.Pass), HaveField("Run", 2)),
		entry("keep-unfired", result.Inconclusive), entry("keep-unfired", result.Inconclusive),
	))
}

func TestWaiversAreShownAndASkipOfANamedScenarioIsNoSuccess(t *testing.T) {
	longtest.Mark(t)
	t.Parallel()
	g, dir := NewWithT(t), t.TempDir()
	editFile(t, specimenSubject(t, dir, "series-kept"), "tenant:\n", `waive:
  - {check: metric-leak, reason: tracked upstream}
  - {check: crash, reason: mended long ago}
tenant:
`)
	putFile(t, filepath.Join(dir, "leave.yaml"), leaveSteps)
	putFile(t, filepath.Join(dir, "foreign.yaml"), servedSteps+"subject: another\n")

	output := exits(t, exitInconclusive, dir, "run leave.yaml foreign.yaml --subject subject.yaml --parallel 1 --out out")
	g.Expect(output).To(ContainSubstring("tracked upstream"))
	report := savedReport(t, filepath.Join(dir, "out"))
	g.Expect(report.Scenarios).To(HaveExactElements(
		And(entry("leave", result.Pass), HaveField("Waived", ConsistOf(HaveField("Check", check.MetricLeak)))),
		entry("foreign", result.Skipped),
	))
	g.Expect(report.Notes).To(ConsistOf(ContainSubstring("cluster admin"), ContainSubstring("mended long ago")))
}

func TestAFailedPreflightExits3WithTheSubjectsLog(t *testing.T) {
	t.Parallel()
	g, dir := NewWithT(t), t.TempDir()
	specimenSubject(t, dir, "nonesuch")
	g.Expect(exits(t, exitInconclusive, dir, "run --subject subject.yaml --parallel 1 --out out")).To(ContainSubstring("manager exited"))
	log := savedReport(t, filepath.Join(dir, "out")).Scenarios[0].Logs["manager"]
	g.Expect(fileText(t, filepath.Join(dir, "out", log))).To(ContainSubstring(`unknown variant "nonesuch"`))
	g.Expect(exits(t, exitPassed, dir, "explain out")).To(ContainSubstring("manager: exited"))
}

func TestReproShowsABugAndItsFix(t *testing.T) {
	longtest.Mark(t)
	t.Parallel()
	g, dir := NewWithT(t), t.TempDir()
	g.Expect(exits(t, exitPassed, dir, "repro stale-routes --out out")).To(ContainSubstring("reproduced 1 of 1"))
	g.Expect(savedReport(t, filepath.Join(dir, "out")).Scenarios).To(ConsistOf(
		And(entry("stale-routes", result.Pass), HaveField("Expected", ContainElement(HaveField("Check", check.StaleOutput))))))
}
