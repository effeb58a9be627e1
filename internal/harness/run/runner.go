package run

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/kubechurn/kubechurn/internal/harness/gather/observe"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// errStopEarly ends the steps after an outcome that leaves the rest without meaning. The history says why.
var errStopEarly = errors.New("the remaining steps were dropped")

// noEvidence ends a scenario that cannot be judged, through no fault of the environment.
type noEvidence struct {
	reason string
	// unfit means that the scenario does not fit this subject.
	unfit bool
}

func (e *noEvidence) Error() string { return e.reason }

// runner is one run of one scenario.
type runner struct {
	env      *Environment
	subject  *subject.Subject
	scenario *scenario.Scenario
	profile  *Profile
	options  Options
	// epilogue takes the census after a scenario that went through to its end, while the subject is still up.
	epilogue func(context.Context) error

	*Session
	steps atomic.Int64
	gaps  atomic.Int64
	// changes counts steps other than expectations. What was verified since the last one need not be verified again.
	changes atomic.Int64
	// branches counts the parallel steps under way, during which no moment is quiet enough for a sample.
	branches atomic.Int64

	mu      sync.Mutex
	tenants map[string]*tenant
	applied map[string]bool
	// lost holds the kinds of wait that have run out once. Later steps do not sit them out again.
	lost map[string]bool

	settling     bool
	sampler      sampler
	seriesBefore map[string]observe.Series
	notes        []string
}

// execute runs the scenario. trouble is why it fell short, if it did; err is trouble with the environment.
func (r *runner) execute(parent context.Context) (trouble, err error) {
	r.tenants, r.applied, r.lost = map[string]*tenant{}, map[string]bool{}, map[string]bool{}
	session, ctx, err := r.env.Open(parent, r.subject, SessionOptions{
		HTTP1: r.options.HTTP1 || r.scenario.HTTP1, FaultFreeWatches: r.profile.faultFreeWatches,
	})
	if err != nil {
		return nil, r.env.explain(parent, err)
	}
	r.Session = session
	if trouble = r.play(ctx); errors.Is(context.Cause(ctx), ErrSubjectExited) {
		trouble = ErrSubjectExited
	}
	forced, err := session.Close(parent)
	if forced != nil {
		r.notes = append(r.notes, forced.Error())
	}
	if err == nil {
		err = r.findLeftBehindAfterStop()
	}
	return trouble, r.env.explain(parent, err)
}

func (r *runner) play(ctx context.Context) error {
	if err := r.Group.Start(ctx); err != nil {
		return err
	}
	if err := errors.Join(r.readSeriesBefore(ctx), r.sample(ctx)); err != nil {
		return err
	}
	stepsErr := r.runSteps(ctx, r.scenario.Steps)
	if stepsErr != nil && !errors.Is(stepsErr, errStopEarly) {
		return stepsErr
	}
	if err := r.settle(ctx, stepsErr == nil); err != nil || stepsErr != nil || r.epilogue == nil {
		return errors.Join(stepsErr, err)
	}
	return r.epilogue(ctx)
}

func (r *runner) beginStep(line int, text string) {
	r.Recorder.Record(history.Event{Step: &history.Step{Number: int(r.steps.Add(1)), Line: line, Text: text}})
	if r.options.OnStep != nil {
		r.options.OnStep(text)
	}
}

// lastStep does not count the final settling, which is no further cycle.
func (r *runner) lastStep() int64 {
	if r.settling {
		return r.steps.Load() - 1
	}
	return r.steps.Load()
}

func (r *runner) record(outcome history.Outcome) {
	r.Recorder.Record(history.Event{Outcome: &outcome})
}

func (r *runner) hasLost(wait string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.lost[wait]
}

func (r *runner) lose(wait string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lost[wait] = true
}

// locate says which step an error came from, once.
func (r *runner) locate(step scenario.Step, err error) error {
	if _, located := errors.AsType[*noEvidence](err); err == nil || located || errors.Is(err, errStopEarly) {
		return err
	}
	where := step.String()
	if step.Line > 0 {
		where = fmt.Sprintf("%s:%d: %s", r.scenario.File, step.Line, where)
	}
	return &noEvidence{reason: fmt.Sprintf("%s: %v", where, err)}
}
