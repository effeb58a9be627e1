// Package bench measures how fast a subject lets go of a tenant and takes one on, and what a tenant costs it. One
// measured tenant leaves and joins, beside a number of background tenants that stay. Each latency is compared with a
// floor: the time that a bare watcher needs to see the same kind of change.
package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/kubechurn/kubechurn/internal/harness/campaign/trial"
	"github.com/kubechurn/kubechurn/internal/harness/preflight"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// What can be measured, besides the floor.
const (
	Remove           = "remove"
	Add              = result.MetricAdd
	RemoveByDeletion = "remove-by-deletion"
	RemoveUnder429   = "remove-under-429"
	// Exit and ExitUnder429 last until the tenant's goroutines have exited. They are measured without background
	// tenants, since a goroutine profile of a busy process takes far longer than what is being timed.
	Exit         = "exit"
	ExitUnder429 = "exit-under-429"
	// Cost is not a latency. It asks for a result.Cost.
	Cost = "cost"
)

// Metrics returns everything that can be measured, in the order in which it is reported.
func Metrics() []string {
	return []string{Remove, Add, RemoveByDeletion, RemoveUnder429, Exit, ExitUnder429, Cost}
}

// maxToCleanUp is the most background tenants that are deleted afterwards. With more, it is quicker to discard the
// control plane.
const maxToCleanUp = 100

// Contender is a subject, and the name under which its rows are reported.
type Contender struct {
	Of      string
	Subject *subject.Subject
}

// Plan says what to measure.
type Plan struct {
	Subject   *subject.Subject
	Baselines []Contender
	// Tenants are the numbers of background tenants at which to measure.
	Tenants []int
	// Samples is the number for floor, remove and add. The other metrics, which take longer, get fewer.
	Samples int
	Metrics []string
	HTTP1   bool
	// Progress is told how far each task has come.
	Progress func(task string, done, total int)
}

// measurements lists what is measured for each contender and each number of background tenants. The exit metrics come
// last, so that a subject which leaks goroutines fails only those.
func (p Plan) measurements() []Measurement {
	var exits, others []string
	for _, metric := range p.Metrics {
		if metric == Exit || metric == ExitUnder429 {
			exits = append(exits, metric)
		} else {
			others = append(others, metric)
		}
	}
	var measurements []Measurement
	contenders := append([]Contender{{result.OfSubject, p.Subject}}, p.Baselines...)
	watches := make([]atomic.Int64, len(contenders))
	add := func(background int, metrics []string) {
		for i, c := range contenders {
			if len(metrics) > 0 {
				measurements = append(measurements, Measurement{
					Contender: c, Background: background, Samples: p.Samples, Metrics: metrics, HTTP1: p.HTTP1, Progress: p.Progress, knownWatches: &watches[i],
				})
			}
		}
	}
	for _, background := range slices.Compact(slices.Sorted(slices.Values(p.Tenants))) {
		add(background, others)
	}
	add(0, exits)
	return measurements
}

// Run carries out the plan. If it cannot, the result holds the rows that were completed, and its Error says why.
func Run(ctx context.Context, plan Plan, firstRunProgress io.Writer) *result.Bench {
	b := &result.Bench{Version: 1, Subject: plan.Subject.Name, HTTP1: plan.HTTP1, Results: []result.Latency{}}
	err := runMeasurements(ctx, plan.measurements(), firstRunProgress, b)
	if err == nil && len(b.Costs) == 0 && !slices.ContainsFunc(b.Results, isOfSubject) {
		err = errors.New("none of the metrics could be measured for this subject")
	}
	if err != nil {
		b.Error = err.Error()
		addNote(b, "the run is incomplete")
	}
	return b
}

// runMeasurements runs the contenders for one number of background tenants side by side. With very many tenants they
// run one after the other, since even idle ones would disturb each other.
func runMeasurements(ctx context.Context, measurements []Measurement, progress io.Writer, into *result.Bench) (err error) {
	for len(measurements) > 0 && ctx.Err() == nil {
		n := 1
		for n < len(measurements) && measurements[n].Background == measurements[0].Background && !measurements[n].skipsCleanUp() {
			n++
		}
		groupErr := runTogether(ctx, measurements[:n], progress, into)
		if _, cannotStart := errors.AsType[*preflight.Error](groupErr); cannotStart {
			return errors.Join(err, groupErr)
		}
		err, measurements = errors.Join(err, groupErr), measurements[n:]
	}
	return cmp.Or(context.Cause(ctx), err)
}

func runTogether(ctx context.Context, measurements []Measurement, progress io.Writer, into *result.Bench) error {
	parts, errs, workers := make([]result.Bench, len(measurements)), make([]error, len(measurements)), newWorkers(len(measurements))
	var working sync.WaitGroup
	for i, measurement := range measurements {
		if measurement.worker = workers[i]; i > 0 {
			// Only the first reports progress, since the others keep pace with it.
			measurement.Progress = func(string, int, int) {}
		}
		working.Go(func() {
			defer measurement.worker.leave()
			env, err := trial.Start(ctx, progress)
			if errs[i] = err; err == nil {
				parts[i].Kubernetes = env.Cluster.Version
				errs[i] = errors.Join(measurement.Measure(ctx, env, &parts[i]), env.Stop())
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
