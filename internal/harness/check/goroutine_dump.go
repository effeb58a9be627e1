package check

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// A dump ends its process, so each run gives only one. Growth therefore shows between three runs: the preflight, the
// scenario, and the scenario with more cycles.
const (
	minLeakPerCycle = 0.5
	// minRateKept is the share of its first rate that a leak must keep in the longer run.
	minRateKept = 0.8
)

func judgeDump(j *judgement, s *model.State, h *history.History, dump *history.Dump) {
	process := history.ProcessOf(dump.Process)
	first, hasFirst := h.FirstDumps[process]
	switch {
	case dump.Unread != nil:
		j.markUndecided(dump.Unread.Why)
		return
	case !hasFirst:
		j.markUndecided(process + " has no pprof, and gave no dump in the preflight")
		return
	case countBackingOff(h.Stacks, dump.Goroutines) >= max(1, dump.Cycles/4):
		j.markUndecided(process + " has no pprof, and ended while reflectors slept out their back-off")
		return
	}
	if dump.Load.Members < first.Load.Members {
		// The preflight had more members. Subtracting their goroutines would hide a leak.
		first = history.DumpSummary{}
	}
	shorter, hasShorter := h.ShorterDumps[process]
	canConfirm := hasShorter && shorter.Load == dump.Load && shorter.Cycles < dump.Cycles
	origins, isClear := h.Origins(dump), true
	for _, origin := range slices.Sorted(maps.Keys(origins)) {
		count := origins[origin]
		overall := perCycle(count-first.Origins[origin], dump.Cycles-first.Cycles)
		if overall < minLeakPerCycle {
			continue
		}
		stack := mostCommonStack(h.Stacks, dump.Goroutines, origin, history.Stack.Origin)
		if !canConfirm {
			isClear = false
			j.needsLongerRun(process, result.Identity{Frame: stack.Cause()}, fmt.Sprintf("%s ends with %d goroutines started by %s", process, count, stack.CreatedBy.ShortName()))
			continue
		}
		from := shorter.Origins[origin]
		early, late := perCycle(from-first.Origins[origin], shorter.Cycles-first.Cycles), perCycle(count-from, dump.Cycles-shorter.Cycles)
		// Part of the early rate may be goroutines that were still ending.
		switch pace := min(early, max(math.Round(early), 1)); {
		case late >= minRateKept*minLeakPerCycle && overall >= minRateKept*pace:
			j.report(s, gainedGoroutines(dump.Process, stack,
				fmt.Sprintf("%.3g per cycle (%d after %d cycles, %d after %d)", overall, from, shorter.Cycles, count, dump.Cycles)), origin)
		case late >= minRateKept:
			isClear = false
			j.markUndecided(fmt.Sprintf("%s gains goroutines started by %s ever more slowly, which two dumps cannot tell from a pool", process, stack.CreatedBy.ShortName()))
		}
	}
	j.markCheckedIf(isClear)
}

func perCycle(gained, cycles int) float64 { return float64(gained) / float64(max(cycles, 1)) }

func countBackingOff(stacks []history.Stack, groups []history.Goroutines) (count int) {
	for _, g := range groups {
		if stacks[g.Stack].SleepsOutBackOff() {
			count += g.Count
		}
	}
	return count
}
