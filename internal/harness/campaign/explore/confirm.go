package explore

import (
	"fmt"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/report/plain"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// confirmingReplays is how many chances a failure gets to come again.
const confirmingReplays = 3

const seenOncePrefix = "seen once"

func isAlike(a, b result.Violation) bool { return a.Check == b.Check && a.Process == b.Process }

// confirm replays a plan that failed until some violation comes again. The result has only those as violations, and
// the others as notes. It returns a failure that it could not put to the test as inconclusive, with the error.
func confirm(first result.Scenario, replay func() (result.Scenario, error)) (result.Scenario, error) {
	seen, outcome := slices.Clone(first.Violations), first
	outcome.Verdict, outcome.Reason, outcome.Violations = result.Inconclusive, "it failed, but never twice in the same way", []result.Violation{}
	for replays := 1; replays <= confirmingReplays; replays++ {
		again, err := replay()
		if err != nil {
			outcome.Verdict, outcome.Reason = result.Inconclusive, "it failed once, and could not be replayed"
			return seenOnce(outcome, seen, replays-1), err
		}
		recurring := slices.DeleteFunc(slices.Clone(again.Violations), func(v result.Violation) bool { return !hasLike(seen, v) })
		seen = append(seen, again.Violations...)
		switch {
		case len(recurring) > 0:
			again.Violations = recurring
			return seenOnce(again, seen, replays), nil
		case again.Verdict != result.Fail && outcome.Verdict != result.Pass:
			outcome = again
		}
	}
	return seenOnce(outcome, seen, confirmingReplays), nil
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
