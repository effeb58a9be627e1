package trial

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/run"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// recordLongEnough runs a scenario that shows only growth again with more cycles, and lets that run stand for it.
// A cache or a pool that fills once has then levelled off.
func (t trial) recordLongEnough(ctx context.Context) (run.Recording, error) {
	first, err := t.recordBesideTwins(ctx, nil)
	if err != nil || !check.WantsLongerRun(first.History, t.subject) {
		return first, err
	}
	violations := check.Judge(first.History, t.subject).Violations
	if !check.WantsLongerRun(first.History, excusing{t.subject, t.options.Confirmed}) {
		addNote(first.History, "a longer run of another scenario has shown that this growth does not level off")
		return first, nil
	}
	if t.isRushed() && len(violations) > 0 {
		return first, nil
	}
	longer, from, to := lengthened(t.scenario)
	if to == 0 {
		return first, nil
	}
	t.scenario = longer
	second, err := t.recordBesideTwins(ctx, first.History.Dumps())
	if err != nil {
		return first, err
	}
	// Growth with faults would also level off if the faults ran out.
	isAsHard := 2*hitsIn(second.History)*from >= hitsIn(first.History)*to
	res := check.Judge(second.History, t.subject)
	missesAny := slices.ContainsFunc(violations, func(v result.Violation) bool { return res.NotChecked[v.Check] != "" })
	if res.Verdict != result.Fail && (res.Verdict != result.Pass || !isAsHard || missesAny) {
		return first, nil
	}
	t.options.Confirmed.add(violations, res.Violations)
	addNote(second.History, fmt.Sprintf("something grew over %d cycles, so this verdict is from a run of %d", from, to))
	return second, nil
}

// Confirmed holds the findings of growth that went on through a longer run, and need no other. Nil holds none.
type Confirmed struct{ findings sync.Map }

func (c *Confirmed) add(first, longer []result.Violation) {
	for _, v := range longer {
		if c != nil && slices.ContainsFunc(first, func(earlier result.Violation) bool { return earlier.Finding == v.Finding }) {
			c.findings.Store(v.Finding, true)
		}
	}
}

// excusing leaves only the violations that are neither waived nor confirmed.
type excusing struct {
	check.Waivers
	confirmed *Confirmed
}

func (e excusing) Excuse(scenario string, v result.Violation) string {
	if e.confirmed != nil {
		if _, found := e.confirmed.findings.Load(v.Finding); found {
			return "confirmed"
		}
	}
	return e.Waivers.Excuse(scenario, v)
}

// lengthened raises the steady repeats that are long enough to show growth, and counts their cycles.
func lengthened(sc *scenario.Scenario) (_ *scenario.Scenario, from, to int) {
	longer := *sc
	longer.Steps = slices.Clone(sc.Steps)
	for _, i := range sc.SteadyRepeats() {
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

func hitsIn(h *history.History) int { return h.Replay(func(*history.State, history.Event) {}).Hits() }
