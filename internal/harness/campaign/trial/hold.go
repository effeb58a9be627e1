package trial

import (
	"context"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/run"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// holdIfFailed is called at the end of a run, before the subject stops. If the run has failed, it calls Options.Hold.
// It skips a failure that another run must still confirm: growth, a different end state, or a needless write.
func (t trial) holdIfFailed(recording run.Recording) error {
	res := judgeWithLog(recording, t.subject)
	if res.Verdict != result.Fail || !slices.ContainsFunc(res.Violations, isConfirmed(res.History)) {
		return nil
	}
	return t.options.Hold(t.withScenarioInfo(res))
}

func isConfirmed(h *history.History) func(result.Violation) bool {
	growth := check.UnconfirmedGrowth(h)
	return func(v result.Violation) bool { return !needsOtherRuns(v) && !hasFinding(growth, v) }
}

// Replay repeats a scenario that this environment has just run, and calls atEnd while the subject is still up. It does
// not judge the run.
func (e *Environment) Replay(ctx context.Context, s *subject.Subject, sc *scenario.Scenario, options Options, atEnd func() error) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	again := trial{options: options}.runOptions()
	again.BeforeStop = func(run.Recording) error { return atEnd() }
	_, err := run.Record(ctx, e.Host, s, e.profiles[s], sc, again)
	return err
}
