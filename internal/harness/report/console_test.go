package report

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/kubechurn/kubechurn/internal/harness/result"
)

func TestDescribeFailure(t *testing.T) {
	s := leaking("readd")
	s.Seconds, s.Violations = 1.8, s.Violations[:1]
	s.Waived = []result.Violation{{Check: result.MetricLeak, Message: "a series remains", Waiver: "tracked upstream"}}
	wantEqual(t, Describe(s), `FAIL readd (1.8s)  scenarios/readd.yaml:9
  watch-leak: manager still watches team-a 10s after it left
    deployments.apps  opened at step 1 (join team-a)
    services          opened at step 1 (join team-a)
  Likely cause: informers started on the process's context, not the tenant's.
  Waived metric-leak: a series remains
  Waiver: tracked upstream
  Replay: kubechurn run out/failures/readd.yaml --subject subject.yaml`)
}

func TestDescribeOtherVerdicts(t *testing.T) {
	wantEqual(t, Describe(result.Scenario{Name: "a", Verdict: result.Pass, Seconds: 2, Run: 3, Source: "a.yaml"}), "PASS a #3 (2.0s)")
	wantEqual(t, Describe(result.Scenario{Name: "a", Verdict: result.Inconclusive, Seconds: 2, Reason: "it exited:\npanic"}),
		"INCONCLUSIVE a (2.0s)\n  Reason: it exited:\n    panic")
}

func TestConsoleBoundsViolationsButHidesNoCheck(t *testing.T) {
	s := leaking("many")
	s.Violations = append(slices.Repeat(s.Violations[:1], 100), s.Violations[1])
	var out strings.Builder
	NewConsole(&out, 1).Finished(s)
	wantEqual(t, strings.Count(out.String(), "still watches"), violationsPerCheck)
	wantEqual(t, strings.Count(out.String(), "Likely cause"), 1)
	wantContains(t, out.String(), "goroutine-leak:", "95 more of watch-leak")
	wantEqual(t, strings.Count(Describe(s), "still watches"), 100)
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
			c.Started(name)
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
	r.Scenarios[0].NotChecked[result.FDLeak] = "only here"
	var out strings.Builder
	NewConsole(&out, 5).Summary(r)
	wantEqual(t, out.String(), `
FAIL echo-operator: 2 passed, 1 failed, 1 inconclusive, 1 skipped (41.2s)
  readd-after-leave (fail): watch-leak, goroutine-leak
  slow-list (inconclusive): the fault slow never fired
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
