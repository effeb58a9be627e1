package trial

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// A process can die of only one thing. Where several of its goroutines are about to panic, a run shows whichever is
// first, and the waiver of that one would leave the next run to chance. So a scenario that ends in a crash is run again.
const (
	// The runs end after this many in a row that show no new crash: while there is only one, and once there are several.
	runsForOneCrash       = 5
	runsForSeveralCrashes = 12
	// timeForCrashes ends them sooner where a run is long.
	timeForCrashes = 20 * time.Second
)

// judgeOnce runs and judges the scenario, with the further runs that a leak or a crash calls for.
func (t trial) judgeOnce(ctx context.Context) (result.Scenario, error) {
	res, err := t.judgeLongEnough(ctx)
	first := fatalCrashes(res.Violations)
	if err != nil || len(first) == 0 || t.options.FailFast || t.options.Learned || t.options.Confirmed.hasAll(first) {
		return res, err
	}
	runs, sinceNew, seen := 1, 0, 1
	for began := time.Now(); time.Since(began) < timeForCrashes && (sinceNew < runsForOneCrash || seen > 1 && sinceNew < runsForSeveralCrashes); runs++ {
		recording, err := t.recordBesideTwins(ctx, nil)
		if err != nil {
			// The failure stands. Whatever is wrong with the environment ends the next trial.
			return res, nil
		}
		again := fatalCrashes(violationsOf(judgeWithLog(recording, t.subject)))
		if sinceNew++; slices.ContainsFunc(again, func(v result.Violation) bool { return !hasFinding(violationsOf(res), v) }) {
			res, sinceNew, seen = withFindingsOf(res, again), 0, seen+1
		}
	}
	if seen == 1 {
		t.options.Confirmed.add(first, first)
	} else {
		res.Notes = append(res.Notes, fmt.Sprintf("it crashed in %d different ways in %d runs, and the history is of the first", seen, runs))
	}
	return res, nil
}

func fatalCrashes(violations []result.Violation) []result.Violation {
	return slices.DeleteFunc(slices.Clone(violations), func(v result.Violation) bool { return v.Check != check.Crash || !v.EndedScenario })
}
