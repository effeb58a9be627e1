package explore

import (
	"context"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/campaign/trial"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// worker runs plans on one control plane.
type worker struct {
	*exploration
	env *trial.Environment
	// crashes are the runs that showed a crash or a data race while the current plan was being shrunk.
	crashes []failure
}

// execute prints the plan, parses it again and runs that copy, so that violations name the lines of the saved file. It
// returns the copy.
func (w *worker) execute(ctx context.Context, plan *scenario.Scenario, timeouts subject.Timeouts, activity string) (*scenario.Scenario, result.Scenario, error) {
	printed := *plan
	printed.HTTP1 = plan.HTTP1 || w.HTTP1
	plan, err := scenario.Parse(plan.Name, scenario.Print(&printed))
	if err != nil {
		return nil, result.Scenario{}, err
	}
	onFailure := trial.Confirm
	if timeouts != w.Subject.Timeouts {
		// A run with short timeouts only guides the search, so its violation needs no proof.
		onFailure = trial.Stop
	}
	res, err := w.env.Run(ctx, w.Subject, plan, trial.Options{
		Generic: true, Learned: true, Timeouts: timeouts, OnFailure: onFailure,
		OnStep: func(text string) { w.recording.Console.Step(plan.Name, activity+text) },
	})
	res.Source = ""
	return plan, res, err
}

// slowestService is the longest that work took to be done in a history.
func slowestService(h *history.History) (slowest time.Duration) {
	for _, o := range model.Decisions(h) {
		if o.Must == model.Appear && o.Status == model.Met {
			slowest = max(slowest, o.Waited)
		}
	}
	return slowest
}

// shortened returns timeouts that a correct subject should meet in these steps, going by its latency without faults.
// They are a guess, good for steering a search and never for a verdict.
func shortened(own subject.Timeouts, latency time.Duration, steps []scenario.Step) subject.Timeouts {
	const backOff = 2 * time.Second
	var recovery time.Duration
	scenario.Walk(steps, func(step scenario.Step) {
		switch {
		case step.Fault != nil:
			recovery += 2*step.Fault.For + step.Fault.Effect().Unnoticed + backOff
		case step.Depose != nil:
			recovery += own.Served
		case step.Gap != nil, step.Restart != "", step.Start != "", step.Rewind != nil:
			recovery += backOff
		}
	})
	own.Served = min(own.Served, max(2*time.Second, 3*latency)+recovery)
	own.Released = min(own.Released, max(time.Second, latency)+recovery)
	return own
}
