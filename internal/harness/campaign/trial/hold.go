package trial

import (
	"context"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/run"
)

// holdIfFailed is for the end of a run. It passes over a failure that another run has still to confirm.
func (t trial) holdIfFailed(recording run.Recording) error {
	res := judgeWithLog(recording, t.subject)
	if res.Verdict != result.Fail || onlyDiverges(res) || check.WantsLongerRun(recording.History, t.subject) {
		return nil
	}
	return t.options.Hold(t.labelled(res))
}

// holdAReplay is for a failure that was certain only once its subject had stopped.
func (t trial) holdAReplay(ctx context.Context, res result.Scenario) error {
	options := t.runOptions()
	options.BeforeStop = func(run.Recording) error { return t.options.Hold(res) }
	_, err := run.Record(ctx, t.env.Host, t.subject, t.profile, t.scenario, options)
	return err
}
