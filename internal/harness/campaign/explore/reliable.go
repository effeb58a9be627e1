package explore

import (
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// A shrunk scenario counts as reliable if it fails in allReplays replays, of which shortReplays have short timeouts.
const (
	allReplays   = 6
	shortReplays = 4
)

// shrunk is the outcome of a search.
type shrunk struct {
	*failure
	// minimal means that every reduction was tried. keptWhole means that the original was kept, because the smaller
	// scenarios failed less often.
	minimal, keptWhole bool
	// failures is the number of replays, out of allReplays, that failed.
	failures int
}

// shrinkReliably shrinks a failure, but keeps no reduction that fails less often than the original. It first shrinks
// with one run for each candidate, which is usually enough. Only if the outcome is unreliable does it search again,
// with all replays for each candidate.
func shrinkReliably(original *failure, withShortTimeouts, withFullTimeouts attempt) (best shrunk, err error) {
	var confirmed bool
	if best.failure, best.minimal, confirmed, err = shrinkAndConfirm(original, withShortTimeouts, withFullTimeouts); err != nil {
		return best, err
	}
	if best.failures, err = countFailures(best.failure, 1, withShortTimeouts, withFullTimeouts); confirmed {
		best.failures++
	}
	if err != nil || best.failures == allReplays || weight(best.scenario.Steps) == weight(original.scenario.Steps) {
		return best, err
	}
	whole := shrunk{failure: original, keptWhole: true}
	switch whole.failures, err = countFailures(original, 0, withShortTimeouts, withFullTimeouts); {
	case err != nil, best.failures > 0 && best.failures >= whole.failures:
		return best, err
	case whole.failures < allReplays:
		return whole, nil
	}
	if best.failure, best.minimal, err = shrink(original, everyTime(withShortTimeouts, withFullTimeouts)); err != nil || best.failure == original {
		return whole, err
	}
	best.failures = allReplays
	return best, nil
}

// replays returns the attempts that a scenario is put through. Those with full timeouts come last.
func replays(withShortTimeouts, withFullTimeouts attempt) []attempt {
	return append(slices.Repeat([]attempt{withShortTimeouts}, shortReplays), slices.Repeat([]attempt{withFullTimeouts}, allReplays-shortReplays)...)
}

// countFailures replays a failure and counts how often it fails. made is the number of replays with full timeouts that
// the caller has made already.
func countFailures(f *failure, made int, withShortTimeouts, withFullTimeouts attempt) (failures int, err error) {
	for _, try := range replays(withShortTimeouts, withFullTimeouts)[:allReplays-made] {
		again, err := try(f.scenario)
		if err != nil {
			return failures, err
		}
		if again != nil {
			failures++
		}
	}
	return failures, nil
}

// anyTime returns an attempt that makes up to that many runs, and fails if any of them does.
func anyTime(runs int, try attempt) attempt {
	return func(candidate *scenario.Scenario) (found *failure, err error) {
		for run := 0; run < runs && found == nil && err == nil; run++ {
			found, err = try(candidate)
		}
		return found, err
	}
}

// everyTime returns an attempt that fails only if all the replays do.
func everyTime(withShortTimeouts, withFullTimeouts attempt) attempt {
	return func(candidate *scenario.Scenario) (last *failure, err error) {
		for _, try := range replays(withShortTimeouts, withFullTimeouts) {
			if last, err = try(candidate); last == nil {
				break
			}
		}
		return last, err
	}
}

// shrinkAndConfirm shrinks with short timeouts, and replays the outcome with full ones. If that replay passes, the
// short timeouts or chance misled the search, so it shrinks again with full timeouts. confirmed says whether the
// scenario that it returns failed its replay.
func shrinkAndConfirm(original *failure, withShortTimeouts, withFullTimeouts attempt) (found *failure, minimal, confirmed bool, err error) {
	guess, minimal, err := shrink(original, withShortTimeouts)
	if err != nil {
		return original, false, false, err
	}
	again, err := withFullTimeouts(guess.scenario)
	switch {
	case again != nil:
		return again, minimal, true, nil
	case err != nil || guess == original:
		return original, minimal, false, err
	}
	if found, minimal, err = shrink(original, withFullTimeouts); err == nil {
		again, err = withFullTimeouts(found.scenario)
	}
	return found, minimal, again != nil, err
}
