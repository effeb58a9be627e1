// Package run is the one interpreter of scenarios. It acts on a subject, looks at the results and records both in a
// history. It asks package model what is still owed and how long to wait, and decides nothing of that itself.
//
// # Adding a step
//
// In spec/scenario/step.go, give it a field of Step, a case in definition and a method of Actor. Implement that method in a
// file of its own here, and give the explorer a move for it in campaign/explore. If not every subject can take the step,
// say so in campaign/trial. If it waits for the subject, add it to campaign/fair. A test goes through all steps, and
// fails on one that is only half added.
package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/gather"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session"
	"github.com/kubechurn/kubechurn/internal/harness/session/launch"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/session/probe"
	"github.com/kubechurn/kubechurn/internal/harness/session/stranger"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// Options adjust one run of a scenario.
type Options struct {
	session.Options
	// Census has the members' objects counted at the end, once EndStateDelay has passed.
	Census        bool
	EndStateDelay time.Duration
	// ServeAtEnd, if set, says which members get fresh work in the final settling, so that two runs end with the same
	// rounds of work. Otherwise those get it that no step has seen served since the last change.
	ServeAtEnd func(namespace string) bool
	// CreatedSo names the changes with which pieces of work are created.
	CreatedSo Changed
	// RestAt is the number of a step that begins a rest. In place of that step and all later ones, the subject is left
	// alone for RestFor.
	RestAt  int
	RestFor time.Duration
	// Linger is how long to wait after the last step, so that what trails it is not taken for part of the settling.
	Linger time.Duration
	// DumpsAlways takes the goroutine dumps even after too few cycles to show a leak, for another run to compare with.
	// Goroutines first get time to end.
	DumpsAlways bool
	// OnStep is told of each step as it starts.
	OnStep func(text string)
	// BeforeStop is shown the run while the subject is still up. An error from it is the run's.
	BeforeStop func(Recording) error
}

// Recording is what a run leaves.
type Recording struct {
	History *history.History
	// Output maps a process to what it printed.
	Output map[string][]byte
	// Inputs are the resources by which the harness gave work and changed memberships.
	Inputs []string
	// ServedAtEnd lists the members that got fresh work in the final settling.
	ServedAtEnd []string
	// Changed has the changes that the inputs were left with.
	Changed Changed
}

// errStopEarly ends the steps after a failure that leaves the rest without meaning. The history already says why.
var errStopEarly = errors.New("the remaining steps were dropped")

// halt ends the steps for a reason that is no failure of the subject, and that must still be recorded.
type halt struct{ history.Halt }

func (h *halt) Error() string { return h.Detail }

// runner is one run of one scenario.
type runner struct {
	*session.Session
	scenario   *scenario.Scenario
	profile    *Profile
	options    Options
	collectors []gather.Collector

	steps     atomic.Int64
	gaps      atomic.Int64
	witnesses atomic.Int64
	// changes counts steps other than expectations. What was verified since the last one need not be verified again.
	changes atomic.Int64
	// branches counts the parallel steps under way, during which no moment is quiet enough for a reading.
	branches atomic.Int64
	// repeats counts the repeat steps under way.
	repeats atomic.Int64

	// rivals counts the depose steps under way in which the harness holds a Lease.
	rivals atomic.Int64
	// wasRefused is set once a webhook has turned work away, or had it withdrawn.
	wasRefused atomic.Bool
	// wasVaried is set once a tenant has been given an unusual input.
	wasVaried atomic.Bool

	// effects has the scenario.Effect of each fault that a step has armed.
	effects sync.Map
	// hasPodFailed is set once a step has made some Pod fail.
	hasPodFailed atomic.Bool
	// others knows what belongs to strangers. guarding makes it on first use.
	others   *stranger.Guard
	guarding sync.Once
	// naming guards namesakes, the work of each probe that holds its common name, and untested, which says why a probe
	// could not use that name.
	naming    sync.Mutex
	namesakes map[*subject.Probe][]*probe.Work
	untested  error

	// contestedInputs is locked while work is out whose input has the same name for all tenants.
	contestedInputs sync.Mutex

	mu      sync.Mutex
	tenants map[string]*tenant
	applied map[string]bool
	jobs    map[jobKey]*job
	// timedOut holds the kinds of wait that have run out once. Later steps do not wait for them again.
	timedOut map[string]bool

	// given counts the pieces of work that each probe has given each tenant.
	given   map[WorkKey]int
	changed Changed

	// rest is set during a rest.
	rest atomic.Pointer[rest]

	servedAtEnd []string
	// hasCycled is set once an outermost repeat has been through its steps.
	hasCycled bool
	settling  bool
	// readAfterStep is the step after which the collectors last read.
	readAfterStep int64
}

func newRunner(s *session.Session, profile *Profile) *runner {
	s.Prober.Record = s.Recorder.Record
	return &runner{
		Session: s, profile: profile, collectors: gather.Collectors(s),
		tenants: map[string]*tenant{}, applied: map[string]bool{}, timedOut: map[string]bool{},
		jobs: map[jobKey]*job{}, namesakes: map[*subject.Probe][]*probe.Work{}, given: map[WorkKey]int{}, changed: Changed{},
	}
}

// Record runs the scenario against a fresh copy of the subject. An error means trouble with the environment.
func Record(parent context.Context, host *session.Host, s *subject.Subject, profile *Profile, sc *scenario.Scenario, options Options) (Recording, error) {
	options.Scenario, options.HTTP1, options.TraceAncestors = sc.Name, options.HTTP1 || sc.HTTP1, true
	options.Start = startOf(sc.Steps)
	options.Baseline.FirstDumps = profile.Baseline.FirstDumps
	options.Baseline.FaultFreeWatches, options.Baseline.FaultFreeSeries = profile.Baseline.FaultFreeWatches, profile.Baseline.FaultFreeSeries
	opened, ctx, err := host.Open(parent, s, options.Options)
	if err != nil {
		return Recording{}, err
	}
	defer opened.Recorder.WatchForPauses()()
	r := newRunner(opened, profile)
	r.scenario, r.options = sc, options
	if options.Census {
		r.Prober.VaryNames()
	}
	stopped := r.runAndSettle(ctx)
	inputs := r.inputResources()
	if r.recordHalt(ctx, stopped); options.BeforeStop != nil && parent.Err() == nil {
		r.StopJudging()
		err = options.BeforeStop(r.recording())
	}
	if err == nil && stopped == nil && ctx.Err() == nil {
		err = r.collectLast(parent, options.DumpsAlways)
	}
	if err = cmp.Or(opened.Close(parent), err); err == nil {
		err = r.collect(parent, gather.AfterStop)
	}
	recording := r.recording()
	recording.Inputs, recording.ServedAtEnd, recording.Changed = inputs, r.servedAtEnd, r.changed
	return recording, host.Explain(parent, err)
}

// runAndSettle runs the steps. However they end, it then heals all faults and settles, as long as the subject runs.
func (r *runner) runAndSettle(ctx context.Context) error {
	if err := r.startSubject(ctx); err != nil {
		return err
	}
	if err := r.collect(ctx, gather.AtStart); err != nil {
		return err
	}
	stopped := r.runSteps(ctx, r.scenario.Steps)
	if stopped == nil {
		stopped = poll.Sleep(ctx, r.options.Linger)
	}
	if r.endRest(); ctx.Err() != nil || errors.Is(stopped, errRested) {
		return stopped
	}
	r.recordHalt(ctx, stopped)
	if err := r.settle(ctx, stopped); err != nil {
		return err
	}
	if stopped == nil {
		r.untested = cmp.Or(r.untested, r.whyPodsUntested())
	}
	r.recordHalt(ctx, r.untested)
	r.Recorder.Record(history.Event{Finished: true})
	return nil
}

// recordHalt says why something ended early, unless the history shows that already.
func (r *runner) recordHalt(ctx context.Context, err error) {
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err == nil || errors.Is(err, errStopEarly) || errors.Is(err, launch.ErrExited) {
		return
	}
	reason := history.Halt{Cause: history.Impossible, Detail: err.Error()}
	if h, isHalt := errors.AsType[*halt](err); isHalt {
		reason = h.Halt
	}
	r.Recorder.Record(history.Event{Halt: &reason})
}

// locate turns an error into a halt that names its step, unless an inner step has done so.
func (r *runner) locate(step scenario.Step, err error) error {
	if _, located := errors.AsType[*halt](err); located || errors.Is(err, errStopEarly) {
		return err
	}
	if excused := r.haltOnRefusal(err); excused != nil {
		return excused
	}
	where := step.String()
	if step.Line > 0 {
		where = fmt.Sprintf("%s:%d: %s", r.scenario.File, step.Line, where)
	}
	return &halt{history.Halt{Cause: history.Impossible, Detail: fmt.Sprintf("%s: %v", where, err)}}
}

func (r *runner) beginStep(line int, text string) {
	r.Recorder.Record(history.Event{Step: &history.Step{Number: int(r.steps.Add(1)), Line: line, Text: text}})
	if r.options.OnStep != nil {
		r.options.OnStep(text)
	}
}

func (r *runner) record(outcome history.Outcome) {
	r.Recorder.Record(history.Event{Outcome: &outcome})
}

func (r *runner) hasTimedOut(wait string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.timedOut[wait]
}

func (r *runner) markTimedOut(wait string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.timedOut[wait] = true
}

func (r *runner) inputResources() []string {
	resources := []string{"namespaces"}
	for _, ref := range r.Prober.Objects.Written() {
		resources = append(resources, ref.Resource.GroupResource().String())
	}
	for _, template := range r.Subject.Tenant.Leave.Deletes() {
		if placed, err := r.Prober.Place(template, ProfileTenant, r.Prober.Lookup); err == nil {
			resources = append(resources, placed.Resource.GroupResource().String())
		}
	}
	slices.Sort(resources)
	return slices.Compact(resources)
}

func (r *runner) recording() Recording {
	h, output := r.Recorder.History(), map[string][]byte{}
	h.LogTimes = map[string][]time.Duration{}
	for _, process := range r.Group.AllThatRan() {
		output[process.Name], h.LogTimes[process.Name] = process.Output(), process.OutputTimes()
	}
	return Recording{History: h, Output: output}
}
