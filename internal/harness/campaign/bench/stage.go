package bench

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/campaign/trial"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/report/plain"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/session"
	"github.com/kubechurn/kubechurn/internal/harness/session/launch"
)

// Stage is one fresh copy of a contender beside one number of resident tenants.
type Stage struct {
	Contender
	Residents int
	Samples   int
	Metrics   []string
	HTTP1     bool
	Progress  func(task string, done, total int)

	// member is nil for a stage that has the machine to itself.
	member *member
}

func (s Stage) String() string {
	name := s.Of
	if name == result.OfSubject {
		name = s.Subject.Name
	}
	return name + ", " + plain.Count(s.Residents, "resident tenant", "resident tenants")
}

func (s Stage) spoilsCluster() bool { return s.Residents > mostToCleanUp }

// Measure adds the stage's figures to into: those of every metric of which no sample failed.
// With more than 100 residents it leaves their namespaces behind, and env is of no further use.
func (s Stage) Measure(ctx context.Context, env *trial.Environment, into *result.Bench) error {
	if s.member == nil {
		s.member = newCrew(1)[0]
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
	r := &rig{Stage: s, Session: opened, env: env, ledger: newLedger(), took: map[string][]time.Duration{}}
	helpers := s.Subject.Helpers()
	opened.Recorder.Tap(func(e history.Event) {
		if e.Request == nil || !slices.Contains(helpers, e.Request.Process) {
			r.ledger.record(e)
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

func (s Stage) close(ctx context.Context, opened *session.Session, failed bool) error {
	if s.spoilsCluster() {
		// A session whose context has ended stops the subject and skips the clean-up, of which it then complains.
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

// rig is a stage while it runs.
type rig struct {
	Stage
	*session.Session
	env    *trial.Environment
	ledger *ledger
	floor  *floor

	visitor visitor
	// watches is how many a served tenant has on its namespace.
	watches int
	// watched are the requests that opened them.
	watched []*history.Request
	// goroutinesAtRest is how many the subject has without the visitor.
	goroutinesAtRest int

	took  map[string][]time.Duration
	cost  *result.Cost
	notes []string
	// failures are why metrics were given up, and holdsOn means that a visitor was not released.
	failures               []error
	holdsOn, lacksAddFloor bool
}

func (r *rig) measure(ctx context.Context) error {
	meet := func(context.Context) error {
		r.member.meet()
		return nil
	}
	return inTurn(ctx, r.Start, r.meetVisitor, r.dropUnmeasurable, meet, r.admitResidents, meet, r.learnGoroutinesAtRest, r.sample)
}

func (r *rig) wants(metric string) bool { return slices.Contains(r.Metrics, metric) }

// drop gives up metrics that this subject cannot show, and says why.
func (r *rig) drop(reason string, metrics ...string) {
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

func (r *rig) dropUnmeasurable(context.Context) error {
	if r.Subject.Tenant.Join.Everyone() {
		r.drop("every namespace is a tenant, so none can join or leave", Remove, Add, RemoveUnder429, Exit, ExitUnder429)
	}
	if !r.showsRelease() {
		r.drop("a tenant has neither watches of its own nor goneAfter: [leave] results", Remove, RemoveByDeletion, RemoveUnder429)
	}
	if r.watches == 0 {
		r.drop("a tenant has no watches of its own for the storm to hit", RemoveUnder429, ExitUnder429)
	}
	if len(r.visitor.transient) == 0 {
		r.drop("the storm itself closes the watches, and there are no goneAfter: [leave] results", RemoveUnder429)
	}
	if len(r.profiled()) == 0 {
		r.drop("no process has pprof", Exit, ExitUnder429)
	}
	return nil
}

// explain prefers the reason why the session ended to the errors that follow from it.
func (r *rig) explain(live context.Context, err error) error {
	cause := context.Cause(live)
	if !errors.Is(cause, launch.ErrExited) {
		if cause != nil {
			return cause
		}
		return err
	}
	lines := []string{}
	for _, process := range r.Group.Processes {
		lines = append(append(lines, "The log of "+process.Name+" ends:"), process.LogTail()...)
	}
	return fmt.Errorf("%w\n  %s", cause, strings.Join(lines, "\n  "))
}

func (r *rig) report(into *result.Bench) {
	for _, floor := range []string{result.MetricFloor, result.MetricAddFloor} {
		if took := r.took[floor]; len(took) > 0 && (floor == result.MetricFloor || r.wantsAddFloor()) {
			into.Results = append(into.Results, summarize(floor, result.OfWatch, r.Residents, took))
		}
	}
	for _, metric := range Metrics() {
		if took := r.took[metric]; r.wants(metric) && len(took) > 0 {
			into.Results = append(into.Results, summarize(metric, r.Of, r.Residents, took))
		}
	}
	if r.cost != nil {
		into.Costs = append(into.Costs, *r.cost)
	}
}
