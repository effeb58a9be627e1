// Package explore generates scenarios from a subject's own traffic, runs them, and shrinks those that fail.
// It knows no controller and no bug: its plans are ordinary scenarios, judged by the ordinary checks.
package explore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/campaign/suite"
	"github.com/kubechurn/kubechurn/internal/harness/campaign/trial"
	"github.com/kubechurn/kubechurn/internal/harness/report"
	"github.com/kubechurn/kubechurn/internal/harness/report/plain"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/run"
	"github.com/kubechurn/kubechurn/internal/harness/session"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// The explorer's own files in the report's folder.
const (
	trafficFile  = report.TrafficJSON
	coverageFile = "coverage.txt"
)

// Options describe an exploration. It needs Plans or Budget, and ends with the first of them to run out.
type Options struct {
	Subject *subject.Subject
	Seed    uint64
	// Plans counts those of all shards together.
	Plans int
	// Budget is the time after which no plan starts. It counts from when the traffic is known.
	Budget    time.Duration
	KeepGoing bool
	Workers   int
	HTTP1     bool
	// Shard counts from 1 to Shards. Both are 0 for a whole run.
	Shard, Shards int
	// Traffic, if set, is used for planning instead of the traffic that this run learns.
	Traffic *Traffic
}

// exploration is what the workers share.
type exploration struct {
	Options
	recording *suite.Recording
	shard     *result.Shard

	// These are set once, by the worker that learns.
	learnOnce sync.Once
	learnErr  error
	traffic   Traffic
	latency   time.Duration
	deadline  time.Time

	// stopped ends at the first failure, unless the exploration keeps going.
	stopped context.Context
	stop    context.CancelFunc

	mu         sync.Mutex
	planner    *planner
	coverage   coverage
	startTimes []float64

	investigating sync.Mutex
	causes        []cause
}

// Run explores. Whatever ends it early is in the report, with all that was found; an error means that it could not begin.
func Run(ctx context.Context, options Options, output suite.Output) (*result.Report, error) {
	return runOn(ctx, suite.OnWorkers, options, output)
}

type pool func(ctx context.Context, n int, progress io.Writer, work func(context.Context, *trial.Environment) error) error

func runOn(ctx context.Context, workers pool, options Options, output suite.Output) (_ *result.Report, err error) {
	x := &exploration{Options: options, coverage: coverage{}}
	if x.Shards > 0 {
		x.shard = &result.Shard{Index: x.Shard, Count: x.Shards}
	}
	x.Shard, x.Shards = max(x.Shard, 1), max(x.Shards, 1)
	own := (x.Plans + x.Shards - x.Shard) / x.Shards
	if x.recording, err = suite.Record(output, x.Subject.Name, own, x.shard); err != nil {
		return nil, err
	}
	x.stopped, x.stop = context.WithCancel(context.Background())
	defer x.stop()
	if x.Plans > 0 {
		x.Workers = min(x.Workers, own)
	}
	if x.Workers < 1 || session.IsExclusive(x.Subject) {
		x.Workers = 1
	}
	err = workers(ctx, x.Workers, x.recording, x.work)
	return x.recording.Finish(errors.Join(err, x.writeSummary())), nil
}

func (x *exploration) work(ctx context.Context, env *trial.Environment) error {
	x.recording.RunsOn(env)
	w := &worker{exploration: x, env: env}
	profile, err := env.Prepare(ctx, w.Subject)
	if err != nil {
		return err
	}
	x.recording.Note(profile.Notes...)
	x.mu.Lock()
	x.startTimes = append(x.startTimes, env.Cluster.StartTime.Seconds())
	x.mu.Unlock()
	if x.learnOnce.Do(func() { x.learnErr = w.learn(ctx, profile) }); x.learnErr != nil {
		return x.learnErr
	}
	for position, plan := x.take(); plan != nil; position, plan = x.take() {
		if err := w.try(ctx, position, plan); err != nil {
			return err
		}
	}
	return nil
}

// take returns this shard's next plan, or nil when there are no more. Every shard generates every plan and skips the
// others', so that all draw the same random numbers.
func (x *exploration) take() (position int, plan *scenario.Scenario) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for x.stopped.Err() == nil && (x.Plans == 0 || x.planner.made < x.Plans) && (x.Budget == 0 || time.Now().Before(x.deadline)) {
		position = x.planner.made
		if plan = x.planner.next(); x.owns(position) {
			return position, plan
		}
	}
	return 0, nil
}

func (x *exploration) owns(position int) bool { return position%x.Shards == x.Shard-1 }

// try runs one plan. It abandons the plan when another worker's failure stops the exploration, which frees the machine
// for shrinking.
func (w *worker) try(ctx context.Context, position int, plan *scenario.Scenario) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	planCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(w.stopped, cancel)()
	w.recording.Console.Started(plan.Name, w.env.Awaited)
	plan, res, err := w.execute(planCtx, plan, w.Subject.Timeouts, "")
	switch {
	case err == nil:
		return w.record(ctx, position, plan, res)
	case ctx.Err() == nil && planCtx.Err() != nil:
		return nil
	}
	return err
}

func (w *worker) record(ctx context.Context, position int, plan *scenario.Scenario, res result.Scenario) (err error) {
	if res.Verdict == result.Fail {
		if res, err = confirm(res, func() (result.Scenario, error) {
			_, again, err := w.execute(ctx, plan, w.Subject.Timeouts, "replaying: ")
			return again, err
		}); err != nil {
			return errors.Join(err, w.recording.Add(position, res, nil))
		}
	}
	if res.Verdict == result.Pass || res.Verdict == result.Fail {
		w.mu.Lock()
		w.coverage.add(res.History)
		w.mu.Unlock()
	}
	if res.Verdict != result.Fail {
		return w.recording.Add(position, res, nil)
	}
	if !w.KeepGoing {
		w.stop()
	}
	err = w.investigate(ctx, position, plan, res)
	return errors.Join(err, w.reportCrashes(position))
}

// learn runs the cycle to learn the subject's traffic. The cycle is also the first plan. The first shard always reports
// it, and the others only if it fails.
func (w *worker) learn(ctx context.Context, profile *run.Profile) error {
	w.recording.Console.Println("Learning the traffic of " + w.Subject.Name + " without faults")
	plan, stageOfStep := cycle(w.Subject)
	if numbered(plan, 1); w.owns(0) {
		w.recording.Console.Started(plan.Name, w.env.Awaited)
	}
	plan, res, err := w.execute(ctx, plan, w.Subject.Timeouts, "")
	if err != nil {
		return err
	}
	if res.History == nil || res.Verdict == result.Inconclusive {
		return errors.Join(fmt.Errorf("nothing could be learned without faults: %s", res.Reason), w.recording.Add(0, res, nil))
	}
	traffic := trafficOf(res.History, stageOfStep)
	traffic.Leaders, traffic.KeepsApart = profile.Leaders, profile.KeepsApart
	traffic.HasPods, traffic.ReportsReadiness = profile.HasPods, profile.ReportsReadiness
	w.latency = slowestService(res.History)
	switch {
	case w.Traffic != nil:
		traffic = *w.Traffic
	case res.Verdict == result.Pass:
		_, second, err := w.execute(ctx, plan, w.Subject.Timeouts, "again: ")
		switch {
		case err != nil:
			return err
		case second.Verdict == result.Pass:
			traffic = traffic.commonWith(trafficOf(second.History, stageOfStep))
		case second.Verdict == result.Fail:
			res = second
		}
	}
	if err := w.planFrom(traffic); err != nil || !w.owns(0) && res.Verdict != result.Fail {
		return err
	}
	return w.record(ctx, 0, plan, res)
}

func (x *exploration) planFrom(traffic Traffic) error {
	x.traffic, x.deadline = traffic, time.Now().Add(x.Budget)
	x.planner = newPlanner(x.Options, traffic)
	x.recording.Console.Println(fmt.Sprintf("Planning for %s: %s, and random ones from seed %d",
		plain.Count(len(traffic.Requests), "kind of request", "kinds of request"), plain.Count(len(x.planner.systematic), "systematic plan", "systematic plans"), x.Seed))
	x.planner.next()
	if x.shard != nil {
		x.shard.Selection = fingerprint(x.Options, traffic)
	}
	return x.recording.Folder.WriteFile(trafficFile, traffic.encode())
}

// writeSummary adds the notes and the coverage table to the report, once the workers have returned.
func (x *exploration) writeSummary() error {
	if x.planner == nil {
		return nil
	}
	var passing []float64
	results := x.recording.Results()
	for _, res := range results {
		if res.Verdict == result.Pass {
			passing = append(passing, res.Seconds)
		}
	}
	x.recording.Note(fmt.Sprintf("seed %d; %s (see %s)", x.Seed, x.coverage.summary(x.traffic), coverageFile))
	if len(passing) > 0 {
		x.recording.Note(fmt.Sprintf("a passing plan took %s and starting a control plane %s (medians)",
			plain.Seconds(median(passing)), plain.Seconds(median(x.startTimes))))
	}
	if x.stopped.Err() != nil {
		x.recording.Note("stopped at the first failure; --keep-going looks for more")
	} else if len(x.causes) > 0 {
		x.recording.Note("the failures have " + plain.Count(len(x.causes), "cause", "causes"))
	}
	table := x.coverage.table(x.traffic)
	x.recording.Console.Println("\n" + table)
	return x.recording.Folder.WriteFile(coverageFile, []byte(table+"\n"))
}
