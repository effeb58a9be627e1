// Package trial takes one scenario from a subject's preflight to its verdict. Every campaign is made of trials.
package trial

import (
	"cmp"
	"context"
	"io"
	"sync"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/check"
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
	// Patience, if set, replaces the subject's timeouts.
	Patience subject.Timeouts
	// OnStep is told of each step as it starts.
	OnStep func(text string)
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
	t := trial{env: e, subject: s, profile: profile, scenario: sc, options: options}
	res, err := t.judge(ctx)
	if err != nil {
		return result.Scenario{}, err
	}
	res.Description, res.Source = sc.Description, sc.File
	return res, nil
}

type trial struct {
	env      *Environment
	subject  *subject.Subject
	profile  *run.Profile
	scenario *scenario.Scenario
	options  Options
}

func (t trial) judge(ctx context.Context) (res result.Scenario, err error) {
	if reason := t.misfit(); reason != "" {
		return t.unfit(reason), nil
	}
	start := time.Now()
	if fault, before := rotatingFault(t.scenario.Steps); fault != nil {
		res, err = t.judgeEach(ctx, fault, before)
	} else {
		res, err = t.judgeOnce(ctx)
	}
	res.Seconds = time.Since(start).Seconds()
	return res, err
}

func (t trial) judgeOnce(ctx context.Context) (result.Scenario, error) {
	recording, err := t.recordLongEnough(ctx)
	if err != nil {
		return result.Scenario{}, err
	}
	res := check.Judge(recording.History, t.subject)
	res.Output = recording.Output
	return res, nil
}

func (t trial) runOptions() run.Options {
	return run.Options{Options: session.Options{HTTP1: t.options.HTTP1, Patience: t.options.Patience, Generic: t.options.Generic}}
}

// isRushed is true under shortened timeouts. Those only steer a search, for which a violation needs little confirming.
func (t trial) isRushed() bool {
	return cmp.Or(t.options.Patience, t.subject.Timeouts) != t.subject.Timeouts
}
