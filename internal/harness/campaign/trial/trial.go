// Package trial takes one scenario from a subject's preflight to its verdict. Every campaign is made of trials.
package trial

import (
	"cmp"
	"context"
	"io"
	"sync"
	"time"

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
	faultFree map[twinKey][]twin
}

// Options adjust one trial.
type Options struct {
	// HTTP1 serves the subject over HTTP/1.1 whatever the scenario says.
	HTTP1 bool
	// Generic marks a scenario that was written for no subject in particular. It is skipped, and not inconclusive,
	// when the subject never sends the traffic at which a fault aims.
	Generic bool
	// Learned means that its faults aim at traffic that the subject was seen to send, even if not in the preflight.
	Learned bool
	// Timeouts, if set, replaces the subject's timeouts.
	Timeouts subject.Timeouts
	// FailFast asks only for the first failure, where further runs might show other findings.
	FailFast bool
	// OnStep is told of each step as it starts.
	OnStep func(text string)
	// Confirmed, if set, is shared by the trials of one subject.
	Confirmed *Confirmed
	// Hold is shown a failure while its subject still runs. An error from it ends the trial.
	Hold func(result.Scenario) error
}

// Start starts a control plane.
func Start(ctx context.Context, progress io.Writer) (*Environment, error) {
	host, err := session.StartHost(ctx, progress)
	if err != nil {
		return nil, err
	}
	return &Environment{Host: host, profiles: map[*subject.Subject]*run.Profile{}, faultFree: map[twinKey][]twin{}}, nil
}

// Prepare runs the subject's preflight, once. A subject that fails it yields a *run.PreflightError.
func (e *Environment) Prepare(ctx context.Context, s *subject.Subject) (*run.Profile, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.prepare(ctx, s)
}

// Adopt takes the outcome of a preflight on another control plane for its own, unless that left CRDs behind there.
func (e *Environment) Adopt(s *subject.Subject, profile *run.Profile) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !profile.MakesCRDs {
		e.profiles[s] = profile
	}
}

func (e *Environment) prepare(ctx context.Context, s *subject.Subject) (_ *run.Profile, err error) {
	if err = e.Err(); err == nil && e.profiles[s] == nil {
		e.profiles[s], err = run.Preflight(ctx, e.Host, s)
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
	t := trial{env: e, subject: s, profile: profile, scenario: sc, options: options, start: time.Now()}
	res, err := t.judge(ctx)
	if err != nil {
		return result.Scenario{}, err
	}
	return t.labelled(res), nil
}

func (t trial) labelled(res result.Scenario) result.Scenario {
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
}

func (t trial) judge(ctx context.Context) (result.Scenario, error) {
	if reason := t.misfit(); reason != "" {
		return t.unfit(reason), nil
	}
	if fault, before := rotatingFault(t.scenario.Steps); fault != nil {
		return t.judgeEach(ctx, fault, before)
	}
	return t.judgeOnce(ctx)
}

func (t trial) runOptions() run.Options {
	return run.Options{Options: session.Options{HTTP1: t.options.HTTP1, Timeouts: t.options.Timeouts, Generic: t.options.Generic}}
}

// isRushed is true under shortened timeouts. Those only steer a search, for which a violation needs little confirming.
func (t trial) isRushed() bool {
	return cmp.Or(t.options.Timeouts, t.subject.Timeouts) != t.subject.Timeouts
}
