package bench

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/campaign/trial"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/report/plain"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/session"
	"github.com/kubechurn/kubechurn/internal/harness/session/launch"
)

// Measurement is a fresh copy of one contender, measured beside one number of background tenants.
type Measurement struct {
	Contender
	Background int
	Samples    int
	Metrics    []string
	HTTP1      bool
	Progress   func(task string, done, total int)

	// worker is nil for a measurement that has the machine to itself.
	worker *worker
	// knownWatches, if set, passes the number of a tenant's watches from one measurement of a contender to the next. It
	// holds one more than that number, so that 0 means unknown.
	knownWatches *atomic.Int64
}

func (s Measurement) String() string {
	name := s.Of
	if name == result.OfSubject {
		name = s.Subject.Name
	}
	return name + ", " + plain.Count(s.Background, "background tenant", "background tenants")
}

func (s Measurement) skipsCleanUp() bool { return s.Background > maxToCleanUp }

// Measure adds the figures to into, for every metric in which no sample failed. With more than 100 background tenants
// it leaves their namespaces behind, and env cannot be used again.
func (s Measurement) Measure(ctx context.Context, env *trial.Environment, into *result.Bench) error {
	if s.worker == nil {
		s.worker = newWorkers(1)[0]
	}
	s.Progress(s.String()+": starting", 0, 1)
	profile, err := env.Prepare(ctx, s.Subject)
	if err != nil {
		return err
	}
	opened, live, err := env.Open(ctx, s.Subject, session.Options{HTTP1: s.HTTP1})
	if err != nil {
		return err
	}
	r := &runner{Measurement: s, Session: opened, env: env, ownWebhooks: profile.OwnWebhooks, watchCounter: newWatchCounter(), took: map[string][]time.Duration{}}
	helpers := s.Subject.Helpers()
	opened.Recorder.Tap(func(e history.Event) {
		if e.Request == nil || !slices.Contains(helpers, e.Request.Process) {
			r.watchCounter.record(e)
		}
	})
	failure := r.explain(live, r.measure(live))
	if err := errors.Join(failure, s.close(ctx, opened, failure != nil)); err != nil {
		return fmt.Errorf("%s: %w", s, err)
	}
	for _, note := range slices.Concat(profile.Notes, r.notes) {
		addNote(into, "%s", note)
	}
	r.report(into)
	if err := errors.Join(r.failures...); err != nil {
		return fmt.Errorf("%s: %w", s, err)
	}
	return nil
}

func (s Measurement) close(ctx context.Context, opened *session.Session, failed bool) error {
	if s.skipsCleanUp() {
		// With a cancelled context, Close stops the subject and skips the clean-up. Its error only says so.
		ended, end := context.WithCancel(ctx)
		end()
		_ = opened.Close(ended)
		return nil
	}
	if err := opened.Close(ctx); !failed {
		return err
	}
	return nil
}

// runner holds the state of a Measurement while it runs.
type runner struct {
	Measurement
	*session.Session
	env          *trial.Environment
	ownWebhooks  session.OwnWebhooks
	watchCounter *watchCounter
	floor        *floor

	measured measuredTenant
	// watches is how many watches the subject has on a tenant that it serves.
	watches int
	// watched are the requests that opened them.
	watched []*history.Request
	// goroutinesAtRest is how many goroutines the subject has without the measured tenant.
	goroutinesAtRest int

	took  map[string][]time.Duration
	cost  *result.Cost
	notes []string
	// failures say why metrics were given up. neverReleases means that the subject did not let go of the measured
	// tenant.
	failures                     []error
	neverReleases, lacksAddFloor bool
}

func (r *runner) measure(ctx context.Context) error {
	awaitBarrier := func(context.Context) error {
		r.worker.awaitBarrier()
		return nil
	}
	start := func(ctx context.Context) error { return r.Start(ctx, r.ownWebhooks) }
	return inOrder(ctx, start, r.learnFromFirstJoin, r.dropUnmeasurable, awaitBarrier, r.joinBackground, awaitBarrier, r.learnGoroutinesAtRest, r.sample)
}

func (r *runner) wants(metric string) bool { return slices.Contains(r.Metrics, metric) }

// drop gives up metrics that this subject cannot show, and says why.
func (r *runner) drop(reason string, metrics ...string) {
	var kept, dropped []string
	for _, metric := range r.Metrics {
		if slices.Contains(metrics, metric) {
			dropped = append(dropped, metric)
		} else {
			kept = append(kept, metric)
		}
	}
	if r.Metrics = kept; len(dropped) > 0 {
		r.notes = append(r.notes, fmt.Sprintf("%s not measured: %s", strings.Join(dropped, ", "), reason))
	}
}

func (r *runner) dropUnmeasurable(context.Context) error {
	if r.Subject.Tenant.Join.Everyone() {
		r.drop("every namespace is a tenant, so none can join or leave", Remove, Add, RemoveUnder429, Exit, ExitUnder429)
	}
	if !r.showsRelease() {
		r.drop("a tenant has neither watches of its own nor goneAfter: [leave] results", Remove, RemoveByDeletion, RemoveUnder429)
	}
	if r.watches == 0 {
		r.drop("a tenant has no watches of its own for the 429s to hit", RemoveUnder429, ExitUnder429)
	}
	if len(r.measured.transient) == 0 {
		r.drop("the 429s themselves close the watches, and there are no goneAfter: [leave] results", RemoveUnder429)
	}
	if len(r.profiled()) == 0 {
		r.drop("no process has pprof", Exit, ExitUnder429)
	}
	return nil
}

// explain returns the reason why the session ended, if it has, in place of an error that only follows from that.
func (r *runner) explain(live context.Context, err error) error {
	cause := context.Cause(live)
	if !errors.Is(cause, launch.ErrExited) {
		if cause != nil {
			return cause
		}
		return err
	}
	lines := []string{}
	for _, process := range r.Group.Processes() {
		lines = append(append(lines, "The log of "+process.Name+" ends:"), process.LogTail()...)
	}
	return fmt.Errorf("%w\n  %s", cause, strings.Join(lines, "\n  "))
}

func (r *runner) report(into *result.Bench) {
	for _, floor := range []string{result.MetricFloor, result.MetricAddFloor} {
		if took := r.took[floor]; len(took) > 0 && (floor == result.MetricFloor || r.wantsAddFloor()) {
			into.Results = append(into.Results, summarize(floor, result.OfWatch, r.Background, took))
		}
	}
	for _, metric := range Metrics() {
		if took := r.took[metric]; r.wants(metric) && len(took) > 0 {
			into.Results = append(into.Results, summarize(metric, r.Of, r.Background, took))
		}
	}
	if r.cost != nil {
		into.Costs = append(into.Costs, *r.cost)
	}
}
