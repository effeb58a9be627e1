package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"

	"github.com/kubechurn/kubechurn/internal/harness/campaign/trial"
	"github.com/kubechurn/kubechurn/internal/harness/campaign/usage"
	"github.com/kubechurn/kubechurn/internal/harness/plane/cluster"
	"github.com/kubechurn/kubechurn/internal/harness/report/plain"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/session"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// Plan is a run of scenarios against one subject.
type Plan struct {
	Subject *subject.Subject
	Jobs    []Job
	// Workers is the number of control planes, or 0 for as many as keep the machine busy.
	Workers  int
	HTTP1    bool
	FailFast bool
	// Hold keeps the first failure's cluster and subject up until the context ends.
	Hold  bool
	Shard *result.Shard
}

// Run carries out the plan. Whatever ends it early is in the report; an error means that it could not begin.
func Run(ctx context.Context, plan Plan, output Output) (*result.Report, error) {
	recording, err := Record(output, plan.Subject.Name, len(plan.Jobs), plan.Shard)
	if err != nil {
		return nil, err
	}
	// The total is known once the preflight has shown which scenarios apply.
	recording.Console.Expect(nil)
	r := &runner{Plan: plan, recording: recording, shared: &trial.Shared{}, usage: usage.NewTally(plan.Subject)}
	workers := onEnvironments(cluster.Options{
		Progress: recording, OneThread: min(len(plan.Jobs), cmp.Or(plan.Workers, DefaultWorkers())) > runtime.GOMAXPROCS(0) && !session.IsExclusive(plan.Subject),
	})
	workers.tasks, workers.busy, workers.hasRoom, workers.do = len(plan.Jobs), cmp.Or(plan.Workers, DefaultWorkers()), hasMemoryFor, r.do
	if session.IsExclusive(plan.Subject) {
		workers.busy, plan.Workers = 1, 1
	}
	if r.Workers = plan.Workers; plan.Workers > 0 {
		workers.hasRoom, workers.isFixed = func(int) bool { return false }, true
	}
	if err = workers.run(ctx); r.isHolding.Load() && errors.Is(err, context.Cause(ctx)) {
		// Ctrl-C is the normal way to end a hold.
		err = nil
	}
	unlisted, listErr := recording.reportInapplicable()
	results := recording.Results()
	unrun := len(plan.Jobs) + r.preflightResults - len(results) - unlisted
	recording.addFigures(r.usage, err == nil && unrun <= 0)
	if err == nil && unrun > 0 {
		recording.Note(fmt.Sprintf("stopping at the first failure left %s unrun", plain.Count(unrun, "scenario", "scenarios")))
	} else if err == nil {
		recording.Note(notesOnWaivers(plan.Subject, results)...)
	}
	return recording.Finish(cmp.Or(err, listErr)), nil
}
