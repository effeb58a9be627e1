// Package bench measures how fast a subject lets go of a tenant and takes one on, and what a tenant costs it.
package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/kubechurn/kubechurn/internal/harness/campaign/trial"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/run"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// What can be measured, besides the floor.
const (
	Remove           = "remove"
	Add              = result.MetricAdd
	RemoveByDeletion = "remove-by-deletion"
	RemoveUnder429   = "remove-under-429"
	// Exit and ExitUnder429 last until the tenant's goroutines have exited. They are taken without resident tenants,
	// since a goroutine profile of a busy process takes far longer than what is being timed.
	Exit         = "exit"
	ExitUnder429 = "exit-under-429"
	// Cost is no latency: it stands for a result.Cost.
	Cost = "cost"
)

// Metrics returns everything that can be measured, in the order in which it is reported.
func Metrics() []string {
	return []string{Remove, Add, RemoveByDeletion, RemoveUnder429, Exit, ExitUnder429, Cost}
}

// mostToCleanUp is the most resident tenants that are worth deleting.
const mostToCleanUp = 100

// Contender is a subject, and the name under which its rows are reported.
type Contender struct {
	Of      string
	Subject *subject.Subject
}

// Plan says what to measure.
type Plan struct {
	Subject   *subject.Subject
	Baselines []Contender
	// Tenants are the numbers of resident tenants.
	Tenants []int
	// Samples is the number for floor, remove and add. The other metrics, which take longer, get fewer.
	Samples int
	Metrics []string
	HTTP1   bool
	// Progress is told how far each task has come.
	Progress func(task string, done, total int)
}

// stages returns what is measured at each number of residents. Exits come last: a subject that leaks fails only them.
func (p Plan) stages() []Stage {
	var exits, others []string
	for _, metric := range p.Metrics {
		if metric == Exit || metric == ExitUnder429 {
			exits = append(exits, metric)
		} else {
			others = append(others, metric)
		}
	}
	var stages []Stage
	add := func(residents int, metrics []string) {
		for _, c := range append([]Contender{{result.OfSubject, p.Subject}}, p.Baselines...) {
			if len(metrics) > 0 {
				stages = append(stages, Stage{Contender: c, Residents: residents, Samples: p.Samples, Metrics: metrics, HTTP1: p.HTTP1, Progress: p.Progress})
			}
		}
	}
	for _, residents := range slices.Compact(slices.Sorted(slices.Values(p.Tenants))) {
		add(residents, others)
	}
	add(0, exits)
	return stages
}

// Run carries out the plan. If it cannot, the result holds the rows that were completed, and its Error says why.
func Run(ctx context.Context, plan Plan, firstRunProgress io.Writer) *result.Bench {
	b := &result.Bench{Version: 1, Subject: plan.Subject.Name, HTTP1: plan.HTTP1, Results: []result.Latency{}}
	err := runStages(ctx, plan.stages(), firstRunProgress, b)
	if err == nil && len(b.Costs) == 0 && !slices.ContainsFunc(b.Results, isOfSubject) {
		err = errors.New("none of the metrics could be measured for this subject")
	}
	if err != nil {
		b.Error = err.Error()
		addNote(b, "the run is incomplete")
	}
	return b
}

// runStages has the contenders for one number of residents side by side, unless they have so many that even at
// rest they would disturb each other.
func runStages(ctx context.Context, stages []Stage, progress io.Writer, into *result.Bench) (err error) {
	for len(stages) > 0 && ctx.Err() == nil {
		n := 1
		for n < len(stages) && stages[n].Residents == stages[0].Residents && !stages[n].spoilsCluster() {
			n++
		}
		stageErr := runTogether(ctx, stages[:n], progress, into)
		if _, cannotStart := errors.AsType[*run.PreflightError](stageErr); cannotStart {
			return errors.Join(err, stageErr)
		}
		err, stages = errors.Join(err, stageErr), stages[n:]
	}
	return cmp.Or(context.Cause(ctx), err)
}

func runTogether(ctx context.Context, stages []Stage, progress io.Writer, into *result.Bench) error {
	parts, errs, members := make([]result.Bench, len(stages)), make([]error, len(stages)), newCrew(len(stages))
	var working sync.WaitGroup
	for i, stage := range stages {
		if stage.member = members[i]; i > 0 {
			// They keep pace with the first.
			stage.Progress = func(string, int, int) {}
		}
		working.Go(func() {
			defer stage.member.leave()
			env, err := trial.Start(ctx, progress)
			if errs[i] = err; err == nil {
				parts[i].Kubernetes = env.Cluster.Version
				errs[i] = errors.Join(stage.Measure(ctx, env, &parts[i]), env.Stop())
			}
		})
	}
	working.Wait()
	for _, part := range parts {
		into.Kubernetes = cmp.Or(into.Kubernetes, part.Kubernetes)
		into.Results, into.Costs = append(into.Results, part.Results...), append(into.Costs, part.Costs...)
		for _, note := range part.Notes {
			addNote(into, "%s", note)
		}
	}
	return errors.Join(errs...)
}

func isOfSubject(l result.Latency) bool { return l.Of == result.OfSubject }

func addNote(b *result.Bench, format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(b.Notes, note) {
		b.Notes = append(b.Notes, note)
	}
}
