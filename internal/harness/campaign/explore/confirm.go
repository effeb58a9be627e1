package explore

import (
	"fmt"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/report/plain"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// confirmingReplays is how many replays a failure gets in which to reproduce.
const confirmingReplays = 3

const seenOncePrefix = "seen once"

// needsNoRepeat reports whether seeing a violation once proves it. A slow machine can cause a missed deadline, but not
// a crash or a data race.
func needsNoRepeat(v result.Violation) bool {
	return v.Check == check.Crash || v.Check == check.DataRace
}

// isAlike reports whether two violations are of the same check and process, and for crashes and races of the same
// place. It ignores the rest of a finding's identity, which changes as steps are removed.
func isAlike(a, b result.Violation) bool {
	return a.Check == b.Check && a.Process == b.Process &&
		(!needsNoRepeat(a) || a.Identity.Exception == b.Identity.Exception && a.Identity.Frame == b.Identity.Frame)
}

// confirm replays a failed plan until some violation has occurred twice, or needs no repeat. It returns the run that
// showed this, with only the confirmed violations, and the others as notes. If a replay cannot be run, it returns an
// inconclusive result and the error.
func confirm(first result.Scenario, replay func() (result.Scenario, error)) (_ result.Scenario, err error) {
	var seen []result.Violation
	latest, outcome := first, first
	outcome.Verdict, outcome.Reason, outcome.Violations = result.Inconclusive, "it failed, but never twice in the same way", []result.Violation{}
	for replays := 0; ; replays++ {
		proven := slices.DeleteFunc(slices.Clone(latest.Violations), func(v result.Violation) bool { return !needsNoRepeat(v) && !hasLike(seen, v) })
		seen = append(seen, latest.Violations...)
		switch {
		case len(proven) > 0:
			latest.Violations = proven
			return seenOnce(latest, seen, replays), nil
		case latest.Verdict != result.Fail && outcome.Verdict != result.Pass:
			outcome = latest
		}
		if replays == confirmingReplays {
			return seenOnce(outcome, seen, replays), nil
		}
		if latest, err = replay(); err != nil {
			outcome.Verdict, outcome.Reason = result.Inconclusive, "it failed once, and could not be replayed"
			return seenOnce(outcome, seen, replays), err
		}
	}
}

func hasLike(violations []result.Violation, v result.Violation) bool {
	return slices.ContainsFunc(violations, func(other result.Violation) bool { return isAlike(other, v) })
}

func seenOnce(res result.Scenario, seen []result.Violation, replays int) result.Scenario {
	for _, v := range seen {
		if !hasLike(res.Violations, v) {
			res.Notes = append(res.Notes, fmt.Sprintf(seenOncePrefix+" in %s, so no violation: %s: %s", plain.Count(1+replays, "run", "runs"), v.Check, v.Message))
		}
	}
	return res
}
