package trial

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// judgeLongEnough runs and judges the scenario. If something grew, it runs it again with more cycles, in which a cache or a pool
// that fills once has levelled off. Other violations do not spare it that run, or they would hide a leak.
func (t trial) judgeLongEnough(ctx context.Context) (result.Scenario, error) {
	first, err := t.recordBesideTwins(ctx, nil)
	if err != nil {
		return result.Scenario{}, err
	}
	res, growth := judgeWithLog(first, t.subject), check.UnconfirmedGrowth(first.History)
	doubtful := t.unwaived(growth)
	if len(doubtful) == 0 || t.isRushed() && len(res.Violations) > 0 {
		return res, nil
	}
	if t.options.Confirmed.hasAll(doubtful) {
		addNote(first.History, "a longer run of another scenario has shown that this growth does not level off")
		return judgeWithLog(first, t.subject), nil
	}
	longer, from, to := lengthened(t.scenario)
	if to == 0 {
		return res, nil
	}
	t.scenario = longer
	second, err := t.recordBesideTwins(ctx, first.History.Dumps())
	if err != nil {
		return res, err
	}
	addNote(second.History, fmt.Sprintf("something grew over %d cycles, so this verdict is from a run of %d", from, to))
	long := judgeWithLog(second, t.subject)
	t.options.Confirmed.add(violationsOf(res), violationsOf(long))
	// Growth with faults would also level off if the faults ran out.
	isAsHard := 2*hitsIn(second.History)*from >= hitsIn(first.History)*to
	if !isAsHard || !couldJudge(long, res, growth) {
		return withFindingsOf(res, violationsOf(long)), nil
	}
	notGrowth := slices.DeleteFunc(violationsOf(res), func(v result.Violation) bool { return hasFinding(growth, v) })
	return withFindingsOf(long, notGrowth), nil
}

// couldJudge reports whether the longer run went to its end, and judged each check that the first run violated by growth.
func couldJudge(long, first result.Scenario, growth []result.Violation) bool {
	isJudged := long.Verdict == result.Pass || long.Verdict == result.Fail && !long.CutShort
	return isJudged && !slices.ContainsFunc(violationsOf(first), func(v result.Violation) bool {
		return hasFinding(growth, v) && long.NotChecked[v.Check] != ""
	})
}

func (t trial) unwaived(violations []result.Violation) []result.Violation {
	return slices.DeleteFunc(slices.Clone(violations), func(v result.Violation) bool { return t.subject.Excuse(t.scenario.Name, v) != "" })
}

// Confirmed holds the findings that further runs have borne out, and that need none in another scenario: growth that
// went on through a longer run, and crashes that came the same each time. Nil holds none.
type Confirmed struct{ findings sync.Map }

// add keeps the findings that both runs had. Growth that only a longer run can show needs one in each scenario.
func (c *Confirmed) add(first, longer []result.Violation) {
	for _, v := range longer {
		if c != nil && hasFinding(first, v) {
			c.findings.Store(v.Finding, true)
		}
	}
}

func (c *Confirmed) hasAll(violations []result.Violation) bool {
	return c != nil && !slices.ContainsFunc(violations, func(v result.Violation) bool {
		_, found := c.findings.Load(v.Finding)
		return !found
	})
}

// lengthened raises the steady repeats that are long enough to show growth, and counts their cycles.
func lengthened(sc *scenario.Scenario) (_ *scenario.Scenario, from, to int) {
	longer := *sc
	longer.Steps = slices.Clone(sc.Steps)
	for _, i := range sc.SteadyStateRepeats() {
		if repeat := sc.Steps[i].Repeat; repeat.Times >= history.MinSamples-1 {
			longer.Steps[i].Repeat = &scenario.Repeat{Times: max(history.LongRun, 2*repeat.Times), Steps: repeat.Steps}
			from, to = from+repeat.Times, to+longer.Steps[i].Repeat.Times
		}
	}
	if longer.Validate() != nil {
		return nil, 0, 0
	}
	return &longer, from, to
}

func hitsIn(h *history.History) int {
	return model.Replay(h, func(*model.State, history.Event) {}).Hits()
}
