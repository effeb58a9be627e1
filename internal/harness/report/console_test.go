package report

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

func TestDescribeFailure(t *testing.T) {
	s := leaking("readd")
	s.Seconds, s.Violations = 1.8, s.Violations[:1]
	s.Waived = []result.Violation{{Check: check.MetricLeak, Message: "a series remains", Waiver: "tracked upstream"}}
	wantEqual(t, Describe(s), `FAIL readd (1.8s)  scenarios/readd.yaml:9
  watch-leak: manager still watches team-a 10s after it left
    deployments.apps  opened at step 1 (join team-a)
    services          opened at step 1 (join team-a)
  Likely cause: informers started on the process's context, not the tenant's.
  Waived metric-leak: a series remains (tracked upstream)
  Replay: kubechurn run out/failures/readd.yaml --subject subject.yaml`)
}

func TestDescribeOtherVerdicts(t *testing.T) {
	wantEqual(t, Describe(result.Scenario{Name: "a", Verdict: result.Pass, Seconds: 2, Run: 3, Source: "a.yaml"}), "PASS a #3 (2.0s)")
	wantEqual(t, Describe(result.Scenario{Name: "a", Verdict: result.Inconclusive, Seconds: 2, Reason: "it exited:\npanic"}),
		"INCONCLUSIVE a (2.0s)\n  Reason: it exited:\n    panic")
}

func TestAScenariosEntryBoundsViolationsButHidesNoCheck(t *testing.T) {
	s := leaking("many")
	s.Violations = append(slices.Repeat(s.Violations[:1], 100), s.Violations[1])
	entry := junitCaseOf(&s).Failure.Text
	wantEqual(t, strings.Count(entry, "still watches"), violationsPerCheck)
	wantEqual(t, strings.Count(entry, "Likely cause"), 1)
	wantContains(t, entry, "goroutine-leak:", "95 more of watch-leak")
	wantEqual(t, strings.Count(Describe(s), "still watches"), 100)
}

func TestALongRunTellsOfEachCauseOnceAndLosesNoSkipOrNote(t *testing.T) {
	r := runOf(
		result.Scenario{Name: "unfit", Verdict: result.Skipped, Reason: "its Lease is long"},
		result.Scenario{Name: "noted", Verdict: result.Pass, Notes: []string{"it was started again"}},
	)
	r.Notes = []string{"manifest skipped: a", "manifest skipped: b"}
	for i := range 40 {
		r.Scenarios = append(r.Scenarios, leaking(fmt.Sprint("leak-", i)), passing(fmt.Sprint("pass-", i)))
	}
	var out strings.Builder
	c := NewConsole(&out, len(r.Scenarios))
	for _, s := range r.Scenarios {
		c.Finished(s)
	}
	c.Summary(r)
	wantEqual(t, strings.Count(out.String(), "still watches"), 1)
	wantContains(t, out.String(), ", leak-3 and 36 more\n", "unfit (skipped): its Lease is long", "noted: it was started again",
		"manifest skipped: a; b\n")
	wantLacks(t, out.String(), "pass-1")
}

func TestWithoutATerminalALineSaysWhatIsWaitedForAndHowLongIsLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		c := NewConsole(&out, 50)
		c.ShowProgress()
		c.PassedOver(result.Scenario{Name: "unfit"})
		c.Expect([]Upcoming{{"short", 2}, {"unfit-late", 2}, {"long", 8}})
		c.Started("long", func() string { return "Secret work-1 in team-a" })
		c.Started("unfit-late", nil)
		c.Started("short", nil)
		c.Step("long", "expect served team-a")
		c.PassedOver(result.Scenario{Name: "unfit-late"})
		time.Sleep(41 * time.Second)
		c.Close()
		wantEqual(t, out.String(), `[1/3, about 1m0s left] long 20s: expect served team-a; waiting for Secret work-1 in team-a | 1 more running
[1/3, about 2m0s left] long 40s: expect served team-a; waiting for Secret work-1 in team-a | 1 more running
`)
	})
}

func TestConsolePrintsWholeLinesFromManyWorkers(t *testing.T) {
	var out strings.Builder
	c := NewConsole(&out, 0)
	var workers sync.WaitGroup
	var want []string
	for i := range 20 {
		name := fmt.Sprintf("s%02d", i)
		want = append(want, "PASS "+name+" (1.0s)\n")
		workers.Go(func() {
			c.Started(name, nil)
			c.Step(name, "join team-a")
			c.Finished(result.Scenario{Name: name, Verdict: result.Pass, Seconds: 1})
		})
	}
	workers.Wait()
	c.Close()
	c.Close()
	wantEqual(t, strings.Join(slices.Sorted(strings.Lines(out.String())), ""), strings.Join(want, ""))
}

func TestSummary(t *testing.T) {
	r := mixedRun()
	r.Error = "interrupted"
	r.Scenarios[1].Violations = r.Scenarios[1].Violations[:1]
	r.Scenarios[1].Violations[0].Finding = "watch-leak-81c0de"
	r.Scenarios[0].NotChecked[check.FDLeak] = "only here"
	var out strings.Builder
	NewConsole(&out, 5).Summary(r)
	wantEqual(t, out.String(), `
watch-leak: manager still watches team-a 10s after it left
    deployments.apps  opened at step 1 (join team-a)
    services          opened at step 1 (join team-a)
  Likely cause: informers started on the process's context, not the tenant's.
  In: readd-after-leave (scenarios/readd-after-leave.yaml:9)
  Replay: kubechurn run out/failures/readd-after-leave.yaml --subject subject.yaml
  Waive: - {finding: watch-leak-81c0de, scenarios: [readd-after-leave], reason: not fixed yet}

FAIL echo-operator: 1 finding; 2 passed, 1 failed, 1 inconclusive, 1 skipped (41.2s)
  slow-list (inconclusive): the fault slow never fired
  Waiver: metric-leak (tracked upstream) excused 1 violation in churn-unique-names
  Not checked: state-diverged: there was no fault-free run to compare with
  Note: manager ran as cluster admin
  Error: interrupted
`)
}

func TestSummaryOfNothingIsNoPass(t *testing.T) {
	var out strings.Builder
	NewConsole(&out, 0).Summary(runOf())
	wantEqual(t, out.String(), "\nINCONCLUSIVE echo-operator: nothing ran (12.0s)\n")
}

func TestSummaryTellsWhatWasCheckedAndWhatEachWaiverDid(t *testing.T) {
	unserved := result.Violation{Check: check.NotServed, Waiver: "known upstream", EndedScenario: true}
	series := result.Violation{Check: check.MetricLeak, Waiver: "harmless"}
	noPprof := map[string]string{check.GoroutineLeak: "stub has no pprof"}
	r := runOf(
		result.Scenario{Name: "churn", Verdict: result.Pass, Waived: []result.Violation{series, series}, PartlyChecked: noPprof, NotChecked: map[string]string{check.HotLoop: "no fault"}},
		result.Scenario{Name: "readd", Verdict: result.Skipped, Waived: []result.Violation{unserved}, HistoryFile: "h", NotChecked: map[string]string{check.HotLoop: "no fault"}},
		check.Unrun("foreign", result.Skipped, "for another subject"),
	)
	r.Checked = map[string]int{check.GoroutineLeak: 1, check.NotServed: 2, check.HotLoop: 0}
	var out strings.Builder
	NewConsole(&out, 3).Summary(r)
	wantEqual(t, out.String(), `
PASS echo-operator: 1 passed, 2 skipped (12.0s)
  Waiver: metric-leak (harmless) excused 2 violations in churn
  Waiver: not-served (known upstream) excused 1 violation in readd, and cut short readd
  Checked (scenarios): goroutine-leak 1, not-served 2
  Not checked: hot-loop: no fault
  Partly checked: goroutine-leak: stub has no pprof
`)
}

func TestACheckThatFailedInAnOldReportIsNotCalledUnchecked(t *testing.T) {
	var out strings.Builder
	NewConsole(&out, 1).Summary(runOf(result.Scenario{
		Name: "churn", Verdict: result.Fail, Violations: []result.Violation{{Check: check.GoroutineLeak}},
		NotChecked: map[string]string{check.GoroutineLeak: "stub has no pprof", check.MetricLeak: "stub has no metrics"},
	}))
	wantContains(t, out.String(), "Not checked: metric-leak")
	wantLacks(t, out.String(), "Not checked: goroutine-leak")
}
