package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// discardAfterPause drops the violations that came after kubechurn itself was stopped, and makes the run inconclusive.
// A pause does more than use up deadlines: the subject may time out, back off, or lose its Lease and exit. A data race
// and a panic are bugs whatever led to them, so they are kept.
func discardAfterPause(h *history.History, res *result.Scenario, status *runStatus) {
	first, total := h.Pauses()
	if first == nil {
		return
	}
	stopped := fmt.Sprintf("kubechurn itself was stopped for %s", rounded(total))
	if !discard(res, status, stopped, func(v result.Violation) bool {
		// What the teardown finds is dated at the end of the run.
		return v.AtSeconds >= min(first.Since, h.End).Seconds() && v.Check != DataRace && (v.Check != Crash || !hasPanicked(h, v.Process))
	}) {
		res.Notes = append(res.Notes, stopped)
	}
}

// discard drops the violations that trouble with the machine may explain, and reports whether there were any.
func discard(res *result.Scenario, status *runStatus, trouble string, mayExplain func(result.Violation) bool) bool {
	var checks []string
	res.Violations = slices.DeleteFunc(res.Violations, func(v result.Violation) bool {
		if !mayExplain(v) {
			return false
		}
		checks = append(checks, v.Check)
		return true
	})
	if len(checks) == 0 {
		return false
	}
	slices.Sort(checks)
	reason := fmt.Sprintf("%s, which may be all that broke %s: run the scenario again", trouble, strings.Join(slices.Compact(checks), " and "))
	if status.whyInconclusive = reason; len(res.Violations) > 0 {
		res.Notes = append(res.Notes, reason)
	}
	return true
}

func hasPanicked(h *history.History, process string) bool {
	return slices.ContainsFunc(h.Events, func(e history.Event) bool {
		return e.Process != nil && e.Process.What == history.Panicked && history.ProcessOf(e.Process.Name) == process
	})
}
