package trial

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/run"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// judgeWithLongerRun runs and judges the scenario. If something kept growing, such as the number of goroutines, it runs
// the scenario again with more cycles: a cache or a pool levels off in that run, and a leak does not. It does so even
// if there are other violations, which would otherwise hide a leak.
func (t trial) judgeWithLongerRun(ctx context.Context) (result.Scenario, error) {
	first, err := t.recordWithBaseline(ctx, nil)
	if err != nil {
		return result.Scenario{}, err
	}
	// Looking for growth costs as much as judging. Without cycles to add, it could only give a violation a note.
	if len(t.scenario.SteadyStateRepeats()) == 0 {
		if res := judgeWithLog(first, t.subject); res.Verdict == result.Pass {
			return res, nil
		}
	}
	growth := check.UnconfirmedGrowth(first.History)
	if counting := t.unwaived(growth); len(first.History.Dumps()) > 0 && slices.ContainsFunc(counting, isOfGoroutines) && !t.options.Shared.hasConfirmed(counting) {
		if err := t.discountWarmUp(ctx, first.History); err != nil {
			return result.Scenario{}, err
		}
		growth = check.UnconfirmedGrowth(first.History)
	}
	res := judgeWithLog(first, t.subject)
	counting := t.unwaived(growth)
	if len(counting) == 0 || t.options.OnFailure == Stop && len(res.Violations) > 0 {
		return res, nil
	}
	if t.options.Shared.hasConfirmed(counting) {
		const note = "a longer run of another scenario has shown that this growth does not level off"
		addNote(first.History, note)
		res.Notes = append(res.Notes, note)
		return res, nil
	}
	longer, from, to := lengthened(t.scenario)
	if to == 0 {
		return res, nil
	}
	t.scenario = longer
	// A program without pprof gives one goroutine dump, as it ends. Its growth shows only beside the first run's dump.
	second, err := t.recordWithBaseline(ctx, first.History.Dumps())
	if err != nil {
		return res, err
	}
	addNote(second.History, fmt.Sprintf("something grew over %d cycles (%s), so this verdict is from a run of %d", from, counting[0].Message, to))
	long := judgeWithLog(second, t.subject)
	t.options.Shared.confirm(violationsOf(res), violationsOf(long))
	// Growth that faults cause also levels off if the faults run out. So the longer run clears it only if faults hit at
	// least half as often per cycle as in the first run, or in its second half alone as often as in all of that.
	firstHits, _ := hitsIn(first.History, 0)
	hits, lateHits := hitsIn(second.History, to/2)
	hasEnoughHits := 2*hits*from >= firstHits*to || lateHits >= firstHits
	if !hasEnoughHits || !couldJudge(long, res, growth) {
		return withFindingsOf(res, violationsOf(long)), nil
	}
	notGrowth := slices.DeleteFunc(violationsOf(res), func(v result.Violation) bool { return hasFinding(growth, v) })
	return withFindingsOf(long, notGrowth), nil
}

func isOfGoroutines(v result.Violation) bool { return v.Check == check.GoroutineLeak }

// warmUpCycles is enough for what a subject starts once, such as an informer that only its clean-up needs.
const warmUpCycles = 2

// discountWarmUp has a history's dumps compared with those of the scenario's first cycles, in place of the preflight's.
// That short run usually shows that a gain came only once, and spares the longer one.
func (t trial) discountWarmUp(ctx context.Context, h *history.History) error {
	short, _, cycles := withCycles(t.scenario, func(int) int { return warmUpCycles })
	if cycles == 0 {
		return nil
	}
	options := t.runOptions()
	options.DumpsAlways = true
	recording, err := run.Record(ctx, t.env.Host, t.subject, t.profile, short, options)
	if err != nil || check.Judge(recording.History, t.subject).CutShort {
		return err
	}
	h.FirstDumps = maps.Clone(h.FirstDumps)
	for process, last := range h.Dumps() {
		if early, found := recording.History.Dumps()[process]; found && h.FirstDumps != nil && early.Load == last.Load && early.Cycles < last.Cycles {
			h.FirstDumps[process] = early
		}
	}
	return nil
}

// couldJudge reports whether the longer run reached its end, and could apply every check that found growth in the first
// run.
func couldJudge(long, first result.Scenario, growth []result.Violation) bool {
	isJudged := long.Verdict == result.Pass || long.Verdict == result.Fail && !long.CutShort
	return isJudged && !slices.ContainsFunc(violationsOf(first), func(v result.Violation) bool {
		return hasFinding(growth, v) && long.NotChecked[v.Check] != ""
	})
}

func (t trial) unwaived(violations []result.Violation) []result.Violation {
	return slices.DeleteFunc(slices.Clone(violations), func(v result.Violation) bool { return t.subject.WaiverFor(t.scenario.Name, v) != "" })
}

func lengthened(sc *scenario.Scenario) (_ *scenario.Scenario, from, to int) {
	return withCycles(sc, func(times int) int { return max(history.LongRun, 2*times) })
}

// withCycles returns a copy of the scenario with another number of cycles, and that number before and after. It changes
// only the repeats that keep a steady state and are long enough to show growth. to is 0 if there are none.
func withCycles(sc *scenario.Scenario, change func(times int) int) (_ *scenario.Scenario, from, to int) {
	changed := *sc
	changed.Steps = slices.Clone(sc.Steps)
	for _, i := range sc.SteadyStateRepeats() {
		// There is a sample before the first cycle, and one after each.
		if repeat := sc.Steps[i].Repeat; repeat.Times >= history.MinSamples-1 {
			changed.Steps[i].Repeat = &scenario.Repeat{Times: change(repeat.Times), Steps: repeat.Steps}
			from, to = from+repeat.Times, to+changed.Steps[i].Repeat.Times
		}
	}
	// More cycles may exceed the limits on a scenario's size, or reuse a name that a later step needs.
	if changed.Validate() != nil {
		return nil, 0, 0
	}
	return &changed, from, to
}

// hitsIn counts all the hits of faults, and those that came after that many cycles.
func hitsIn(h *history.History, cycles int) (all, late int) {
	early := 0
	end := model.Replay(h, func(s *model.State, e history.Event) {
		if e.Cycled && cycles > 0 {
			cycles, early = cycles-1, s.Hits()
		}
	})
	return end.Hits(), end.Hits() - early
}
