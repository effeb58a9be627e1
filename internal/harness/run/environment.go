// Package run is the one interpreter of scenarios. It drives a subject, records a history and has the checks judge it.
package run

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/kubechurn/kubechurn/internal/harness/plane/cluster"
	"github.com/kubechurn/kubechurn/internal/harness/proxy"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// Environment is a control plane that runs one scenario at a time.
type Environment struct {
	Cluster *cluster.Cluster

	upstream *proxy.Upstream

	mu        sync.Mutex
	installed *installation
	profiles  map[*subject.Subject]*Profile
	faultFree map[faultFreeKey][]census
	// spoiled is set when a scenario could not be cleaned up, after which no verdict could be trusted.
	spoiled error
}

// Options adjust one run of a scenario.
type Options struct {
	// HTTP1 serves the subject over HTTP/1.1 whatever the scenario says.
	HTTP1 bool
	// Generic marks a scenario that was written for no subject in particular. It is skipped, and not inconclusive,
	// when the subject never sends the traffic at which a fault aims.
	Generic bool
	// OnStep is told of each step as it starts.
	OnStep func(text string)
}

// Start starts a control plane.
func Start(ctx context.Context, progress io.Writer) (*Environment, error) {
	c, err := cluster.Start(ctx, cluster.Options{Progress: progress})
	if err != nil {
		return nil, err
	}
	upstream, err := proxy.NewUpstream(c.Config)
	if err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	return &Environment{
		Cluster: c, upstream: upstream, profiles: map[*subject.Subject]*Profile{}, faultFree: map[faultFreeKey][]census{},
	}, nil
}

// Stop stops the control plane and removes its files.
func (e *Environment) Stop() error {
	e.upstream.Close()
	return e.Cluster.Stop()
}

// Prepare installs the subject and runs its preflight, once. A subject that fails it yields a *PreflightError.
func (e *Environment) Prepare(ctx context.Context, s *subject.Subject) (*Profile, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.prepare(ctx, s)
}

// Run runs the scenario against a fresh copy of the subject. An error means trouble with the environment,
// or a subject that failed its preflight.
func (e *Environment) Run(ctx context.Context, s *subject.Subject, sc *scenario.Scenario, options Options) (result.Scenario, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	profile, err := e.prepare(ctx, s)
	if err != nil {
		return result.Scenario{}, err
	}
	if reason := reasonToSkip(s, sc, profile, options); reason != "" {
		skipped := newResult(sc)
		skipped.Verdict, skipped.Reason = result.Skipped, reason
		return skipped, nil
	}
	r := &runner{env: e, subject: s, scenario: sc, profile: profile, options: options}
	return r.judge(ctx)
}

func (e *Environment) prepare(ctx context.Context, s *subject.Subject) (*Profile, error) {
	if err := errors.Join(e.Cluster.Err(), e.spoiled); err != nil {
		return nil, err
	}
	if err := e.install(ctx, s); err != nil {
		return nil, e.explain(ctx, err)
	}
	if e.profiles[s] == nil {
		profile, err := e.preflight(ctx, s)
		if err != nil {
			return nil, e.explain(ctx, err)
		}
		e.profiles[s] = profile
	}
	return e.profiles[s], nil
}

// installation is what the cluster holds for the present subject.
type installation struct {
	subject *subject.Subject
	tokens  map[string]string
	skipped []string
	// stale is set when a scenario may have changed the subject's manifests.
	stale bool
}

func (e *Environment) install(ctx context.Context, s *subject.Subject) error {
	if old := e.installed; old != nil {
		if old.subject == s && !old.stale {
			return nil
		}
		e.installed = nil
		if err := e.Cluster.Uninstall(ctx, old.subject.Manifests); err != nil {
			return err
		}
	}
	next := &installation{subject: s, tokens: map[string]string{}, stale: true}
	e.installed = next
	installed, err := e.Cluster.Install(ctx, s.CRDs, s.Manifests)
	if err != nil {
		return fmt.Errorf("installing the CRDs and manifests of %s: %w", s.Name, err)
	}
	for _, process := range s.Processes {
		if next.tokens[process.Name], err = e.Cluster.Token(ctx, process.ServiceAccount); err != nil {
			return fmt.Errorf("process %s: %w", process.Name, err)
		}
	}
	next.skipped, next.stale = installed.Skipped, false
	return nil
}

// explain prefers an interruption or the death of a server to the errors that follow from it.
func (e *Environment) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if died := e.Cluster.Err(); died != nil {
		return died
	}
	return err
}
