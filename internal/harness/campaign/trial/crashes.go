package trial

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/threshold"
)

// A process can die only once. If several of its goroutines are about to panic, a run shows whichever comes first, and
// a waiver for that crash would leave the next run to chance. So a scenario that ends in a crash is run again, to find
// the other crashes too.
const (
	// The reruns stop after this many in a row have shown no new crash. The first limit applies while only one crash is
	// known, and the second once there are several.
	runsForOneCrash       = 5
	runsForSeveralCrashes = 12
)

// judgeWithCrashReruns runs and judges the scenario. If the subject crashed, it reruns the scenario and adds any
// different crashes to the result.
func (t trial) judgeWithCrashReruns(ctx context.Context) (result.Scenario, error) {
	res, err := t.judgeWithLongerRun(ctx)
	first := fatalCrashes(res.Violations)
	if err != nil || len(first) == 0 || t.options.OnFailure != FindAll || t.options.Shared.hasConfirmed(first) {
		return res, err
	}
	runs, sinceNew, seen := 1, 0, 1
	for began := time.Now(); time.Since(began) < threshold.CrashRerunTime && (sinceNew < runsForOneCrash || seen > 1 && sinceNew < runsForSeveralCrashes); runs++ {
		recording, err := t.recordWithBaseline(ctx, nil)
		if err != nil {
			// The first failure is still valid. If the environment is broken, the next trial reports that.
			return res, nil
		}
		again := fatalCrashes(violationsOf(judgeWithLog(recording, t.subject)))
		if sinceNew++; slices.ContainsFunc(again, func(v result.Violation) bool { return !hasFinding(violationsOf(res), v) }) {
			res, sinceNew, seen = withFindingsOf(res, again), 0, seen+1
		}
	}
	if seen == 1 {
		t.options.Shared.confirm(first, first)
	} else {
		res.Notes = append(res.Notes, fmt.Sprintf("it crashed in %d different ways in %d runs, and the history is of the first", seen, runs))
	}
	return res, nil
}

func fatalCrashes(violations []result.Violation) []result.Violation {
	return slices.DeleteFunc(slices.Clone(violations), func(v result.Violation) bool { return v.Check != check.Crash || !v.EndedScenario })
}
