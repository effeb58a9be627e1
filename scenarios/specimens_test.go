package scenarios_test

import (
	"cmp"
	"flag"
	"os"
	"slices"
	"testing"

	"github.com/kubechurn/kubechurn/internal/catalog"
	"github.com/kubechurn/kubechurn/internal/harness/campaign/suite"
	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/gather/observe"
	"github.com/kubechurn/kubechurn/internal/harness/session/goruntime"
	"github.com/kubechurn/kubechurn/internal/longtest"
	"github.com/kubechurn/kubechurn/internal/specimen"
)

var record = flag.Bool("record", false, "save the history of each attempt in internal/specimen/recorded")

// livePairs names a defect for each check, which runs beside its control in its first scenario. All other defects are
// judged from their recorded histories, in internal/specimen/recorded.
var livePairs = []string{
	"heap-per-cycle", "write-not-retried", "blocks-at-join", "deposed-beside-replica", "duplicate-after-lost-response",
	"thread-per-failed-watch", "goroutine-per-failed-write", "descriptor-per-failed-write", "grant-outlives-namespace", "series-kept",
	"poll-outlives-tenant", "informer-outlives-tenant", "reconnect-multiplies", "stamps-every-sync", "hot-loop-forbidden-write",
	"finalizer-stranded-by-leave", "route-survives", "deletes-by-name", "tombstone-panics", "unsynchronised-map", "rolls-at-restart",
	"cleans-up-by-name", "ready-despite-error",
}

func TestEachCheckHasALivePair(t *testing.T) {
	// No built-in scenario has an expectation of its own.
	checks := []string{check.Expectation}
	for _, name := range livePairs {
		checks = append(checks, entry(t, name).Check)
	}
	if slices.Sort(checks); !slices.Equal(checks, check.IDs()) {
		t.Errorf("the live pairs are for %v, and the checks are %v", checks, check.IDs())
	}
}

// make test runs this twice: with the race detector for the one pair that needs it, and without for the others.
func TestADefectOfEachCheckIsCaughtAndItsControlIsNot(t *testing.T) {
	self, _ := os.Executable()
	var attempts []attempt
	for _, name := range livePairs {
		if defect := entry(t, name); goruntime.DetectsRaces(self) == (defect.Check == check.DataRace) {
			attempts = append(attempts, pair(t, defect, defect.Scenarios[0])...)
		}
	}
	for i := range attempts {
		attempts[i].isQuick = true
	}
	runPairs(t, attempts)
}

// make record runs this one.
func TestEveryDefectIsCaughtAndItsControlIsNot(t *testing.T) {
	longtest.Mark(t)
	var attempts []attempt
	for _, defect := range specimen.Catalogue() {
		for _, name := range defect.Scenarios {
			attempts = append(attempts, pair(t, defect, name)...)
		}
	}
	runPairs(t, attempts)
}

// pair returns the attempts of a defect and its control, or none if this build or platform cannot show the defect.
func pair(t *testing.T, defect specimen.Entry, scenario string) []attempt {
	self, _ := os.Executable()
	lacksPprof := defect.File == specimen.Bare && (defect.Check == check.GoroutineLeak || defect.Check == check.MemoryLeak)
	switch needsProc := defect.Check == check.FDLeak || defect.Check == check.ThreadLeak || lacksPprof; {
	case defect.Check == check.DataRace && !goruntime.DetectsRaces(self):
		t.Logf("%s shows only under -race", defect.Name)
	case needsProc && !observe.CanCountDescriptors():
		t.Logf("%s shows only on Linux", defect.Name)
	default:
		return []attempt{{specimen: defect.Name, scenario: scenario, check: defect.Check}, {specimen: defect.Control, scenario: scenario}}
	}
	return nil
}

// runPairs runs each attempt once, the longest first. Hot loops run before the rest, whose load could slow a loop until it is none.
func runPairs(t *testing.T, attempts []attempt) {
	var hotLoops, others []attempt
	for _, a := range attempts {
		if a.check == check.HotLoop {
			hotLoops = append(hotLoops, a)
		} else if !slices.Contains(others, a) {
			others = append(others, a)
		}
	}
	waitsLong := func(a attempt) int {
		return slices.Index([]string{"churn-unique-names", "token-rotation", "black-hole"}, a.scenario)
	}
	slices.SortStableFunc(others, func(a, b attempt) int { return cmp.Compare(waitsLong(b), waitsLong(a)) })
	runAttempts(t, min(len(hotLoops), suite.DefaultWorkers()), hotLoops)
	runAttempts(t, min(len(others), manyWorkers), others)
}

// These resemble a defect in that scenario, and are none.
func TestCorrectLookalikesPass(t *testing.T) {
	longtest.Mark(t)
	attempts := []attempt{
		{specimen: "filling-bare", scenario: "churn-unique-names"}, {specimen: "script", scenario: "create-conflict"},
		{specimen: "electing-pair", scenario: "restart"}, {specimen: "awaiting", scenario: "update-conflict"},
		{specimen: "replacing", scenario: "update-work"}, {specimen: "replacing", scenario: "update-during-outage"},
		{specimen: "not-repairing", scenario: "update-work"}, {specimen: "finalizing", scenario: "delete-while-down"},
		{specimen: "copying", scenario: "old-view-after-leave"}, {specimen: "leak-when-forbidden", scenario: "churn-unique-names", asAdmin: true},
	}
	for _, name := range []string{"churn-http1", "repeated-write-errors", "slow-termination", "watches-end"} {
		attempts = append(attempts, attempt{specimen: "harmless", scenario: name})
	}
	for _, name := range []string{"change-work", "change-undone", "changes-during-gap", "kill-during-change", "old-view-after-change"} {
		attempts = append(attempts, attempt{specimen: "app-refusing", scenario: name}, attempt{specimen: "app-keeping", scenario: name})
	}
	attempts = append(attempts,
		attempt{specimen: "site-reporting", scenario: "pods-crash"}, attempt{specimen: "site-electing", scenario: "upgrade"},
		attempt{specimen: "site-overwriting", scenario: "stranger-edits-results"}, attempt{specimen: "site", scenario: "rolling-update"},
		attempt{specimen: "site-adopting", scenario: "name-owned-by-stranger"},
	)
	runAttempts(t, suite.DefaultWorkers(), attempts)
}

func TestEachDefectIsCaughtEveryTimeAndInAnyOrder(t *testing.T) {
	longtest.Mark(t)
	var attempts []attempt
	for _, defect := range specimen.Catalogue() {
		for _, name := range defect.Scenarios {
			if defect.Slow || defect.Check == check.DataRace || pair(t, defect, name) == nil {
				continue
			}
			for round := range 10 {
				attempts = append(attempts, attempt{specimen: defect.Name, scenario: name, check: defect.Check, mirrored: round%2 == 1})
			}
		}
	}
	runAttempts(t, manyWorkers, attempts)
}

func TestEveryControlPassesTheDefaultSuite(t *testing.T) {
	longtest.Mark(t)
	jobs, err := catalog.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	var attempts []attempt
	for _, e := range specimen.Catalogue() {
		for _, job := range jobs {
			if e.Control == "" {
				attempts = append(attempts, attempt{specimen: e.Name, scenario: job.Scenario.Name, mayNotApply: true})
			}
		}
	}
	runAttempts(t, suite.DefaultWorkers(), attempts)
}
