// Package trial takes one scenario to its verdict. That may need several runs: the subject's preflight, baseline runs
// without faults to compare with, a run for each kind of request in a sweep, a longer run to confirm growth, and reruns
// after a crash. Every campaign is made of trials.
package trial

import (
	"cmp"
	"context"
	"io"
	"sync"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/plane/cluster"
	"github.com/kubechurn/kubechurn/internal/harness/preflight"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/run"
	"github.com/kubechurn/kubechurn/internal/harness/session"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// Environment is a control plane that runs one scenario at a time.
type Environment struct {
	*session.Host

	mu        sync.Mutex
	profiles  map[*subject.Subject]*run.Profile
	baselines map[baselineKey][]baselineRun
}

// Options adjust one trial.
type Options struct {
	// HTTP1 serves the subject over HTTP/1.1 whatever the scenario says.
	HTTP1 bool
	// Generic marks a scenario that was written for no subject in particular. It is skipped, and not inconclusive,
	// when the subject never sends the traffic at which a fault aims.
	Generic bool
	// Learned means that the scenario's faults aim at traffic that the caller has seen the subject send, so they need
	// not be checked against the preflight.
	Learned bool
	// Timeouts, if set, replace the subject's own.
	Timeouts subject.Timeouts
	// Share is the part of a sweep to run.
	Share Share
	// OnFailure says which further runs a violation leads to.
	OnFailure FollowUp
	// OnStep is called as each step starts.
	OnStep func(text string)
	// Shared, if set, saves the runs that another trial of the subject has made.
	Shared *Shared
	// Hold is called with a failure while the subject is still running. If it returns an error, the trial ends.
	Hold func(result.Scenario) error
}

// FollowUp is what a trial does once a run has shown a violation.
type FollowUp int

const (
	// FindAll confirms the violation, and goes on to look for other findings: the rest of a sweep, and other crashes.
	FindAll FollowUp = iota
	// Confirm makes only the runs that show growth, or a different end state, to be no chance.
	Confirm
	// Stop reports the violation unconfirmed. It is for a caller with proof of its own, such as a run with the fix.
	Stop
)

// Start starts a control plane.
func Start(ctx context.Context, progress io.Writer) (*Environment, error) {
	return StartWith(ctx, cluster.Options{Progress: progress})
}

// StartWith is Start with further options.
func StartWith(ctx context.Context, options cluster.Options) (*Environment, error) {
	host, err := session.StartHost(ctx, options)
	if err != nil {
		return nil, err
	}
	return &Environment{Host: host, profiles: map[*subject.Subject]*run.Profile{}, baselines: map[baselineKey][]baselineRun{}}, nil
}

// Prepare runs the subject's preflight, once. A subject that fails it yields a *preflight.Error.
func (e *Environment) Prepare(ctx context.Context, s *subject.Subject) (*run.Profile, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.prepare(ctx, s)
}

// Adopt reuses the profile from a preflight on another control plane. It does nothing if the subject makes its own
// CRDs, since this control plane then needs a preflight too, to get them.
func (e *Environment) Adopt(s *subject.Subject, profile *run.Profile) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !profile.MakesCRDs {
		e.profiles[s] = profile
	}
}

func (e *Environment) prepare(ctx context.Context, s *subject.Subject) (_ *run.Profile, err error) {
	if err = e.Err(); err == nil && e.profiles[s] == nil {
		e.profiles[s], err = preflight.Run(ctx, e.Host, s)
	}
	return e.profiles[s], err
}

// Run runs the scenario against a fresh copy of the subject, and judges it. An error means trouble with the environment,
// or a subject that failed its preflight.
func (e *Environment) Run(ctx context.Context, s *subject.Subject, sc *scenario.Scenario, options Options) (result.Scenario, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	profile, err := e.prepare(ctx, s)
	if err != nil {
		return result.Scenario{}, err
	}
	t := trial{env: e, subject: s, profile: profile, scenario: aimedAtInputs(sc, s, profile, options), options: options, start: time.Now()}
	res, err := t.judge(ctx)
	if err != nil {
		return result.Scenario{}, err
	}
	return t.withScenarioInfo(res), nil
}

// Outline is what is known of a trial before it starts.
type Outline struct {
	// Inapplicable is its result, if the scenario cannot test the subject.
	Inapplicable *result.Scenario
	// Steps estimates the length of all its runs, in steps, if it passes.
	Steps int
}

// Outline runs nothing. The subject must have passed its preflight here.
func (e *Environment) Outline(s *subject.Subject, sc *scenario.Scenario, options Options) Outline {
	e.mu.Lock()
	defer e.mu.Unlock()
	t := trial{env: e, subject: s, profile: e.profiles[s], scenario: aimedAtInputs(sc, s, e.profiles[s], options), options: options}
	if reason := t.whyInapplicable(); reason != "" {
		return Outline{Inapplicable: new(t.withScenarioInfo(t.inapplicable(reason)))}
	}
	// Starting the subject, settling and cleaning up take about as long as this many steps of a cycle.
	const stepsAroundARun = 15
	return Outline{Steps: t.estimateRuns() * (scenario.Length(sc.Steps) + stepsAroundARun)}
}

func (t trial) estimateRuns() (runs int) {
	if cases, isOpen := t.cases(); isOpen {
		for _, c := range t.shareOfCases(cases) {
			runs += t.withSteps(c.steps).estimateRuns()
		}
		return runs
	}
	if scenario.Has(t.scenario.Steps, isOpenVary) {
		_, inputs := t.variations()
		return (len(inputs) + inputsTogether - 1) / inputsTogether
	}
	fault, _ := sweepFault(t.scenario.Steps)
	if fault == nil {
		return 1
	}
	points, _ := t.knownPoints(fault)
	count := cmp.Or(len(t.options.Share.ofPoints(points)), maxPointsTogether)
	perRun := pointsPerRun(fault, count)
	return (count + perRun - 1) / perRun
}

// UsesSurvey reports whether a survey can show the points of the scenario's sweep.
func UsesSurvey(sc *scenario.Scenario) bool {
	fault, _ := sweepFault(sc.Steps)
	return fault != nil && !scenario.Has(sc.Steps, edits)
}

// CanBeShared reports whether the scenario has a sweep with further points, which a Share can leave out.
func CanBeShared(sc *scenario.Scenario) bool {
	return scenario.Has(sc.Steps, func(step scenario.Step) bool {
		f := step.Fault
		return isOpenVary(step) || step.Rewind != nil && step.Rewind.Each == scenario.EachWatch ||
			f != nil && (f.Each == scenario.EachWatch || f.Each == scenario.EachWrite && !f.Together)
	})
}

func (t trial) withScenarioInfo(res result.Scenario) result.Scenario {
	if res.History != nil {
		res.Seconds = time.Since(t.start).Seconds()
	}
	res.Description, res.Source, res.Steps = t.scenario.Description, t.scenario.File, scenario.Length(t.scenario.Steps)
	return res
}

type trial struct {
	env      *Environment
	subject  *subject.Subject
	profile  *run.Profile
	scenario *scenario.Scenario
	options  Options
	start    time.Time
	// activity is added to each step's text in the progress line.
	activity string
}

func (t trial) judge(ctx context.Context) (result.Scenario, error) {
	if reason := t.whyInapplicable(); reason != "" {
		return t.inapplicable(reason), nil
	}
	if cases, isOpen := t.cases(); isOpen {
		return t.judgeCases(ctx, cases)
	}
	if scenario.Has(t.scenario.Steps, isOpenVary) {
		return t.judgeVariations(ctx)
	}
	if fault, before := sweepFault(t.scenario.Steps); fault != nil {
		return t.judgeSweep(ctx, fault, before)
	}
	return t.judgeWithCrashReruns(ctx)
}

func (t trial) runOptions() run.Options {
	options := run.Options{Options: session.Options{HTTP1: t.options.HTTP1, Timeouts: t.options.Timeouts, Generic: t.options.Generic}}
	if report := t.options.OnStep; report != nil {
		options.OnStep = func(text string) { report(text + t.activity) }
	}
	return options
}
