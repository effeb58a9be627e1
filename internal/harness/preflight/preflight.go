// Package preflight has a subject serve one tenant without faults, before any scenario. That finds mistakes in the
// subject file, and teaches the harness what the subject normally does.
package preflight

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/run"
	"github.com/kubechurn/kubechurn/internal/harness/session"
	"github.com/kubechurn/kubechurn/internal/harness/session/launch"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// Name stands for the preflight in reports and waivers.
const Name = "preflight"

// attempt is one run of the preflight.
type attempt struct {
	run.Driver
	profile *run.Profile
	// unserved names the probes that failed while others were served.
	unserved []string
}

// Error says why a subject could not serve one tenant without faults.
type Error struct {
	Subject string
	Cause   error
	// Hints are the likely causes, and the ends of the logs.
	Hints []string
	// Unserved names the probes that failed, if others were served. That is a bug, and no mistake in how it was started.
	Unserved []string
	run.Recording
}

func (e *Error) Error() string {
	lines := append([]string{fmt.Sprintf("%s failed its preflight (one tenant, no faults): %v", e.Subject, e.Cause)}, e.Hints...)
	return strings.Join(lines, "\n  ")
}

// Run has the subject serve one tenant without faults. One that cannot yields an *Error.
func Run(parent context.Context, host *session.Host, s *subject.Subject) (*run.Profile, error) {
	opened, ctx, err := host.Open(parent, s, session.Options{TraceAncestors: true, Scenario: Name})
	if err != nil {
		return nil, err
	}
	defer opened.Recorder.WatchForPauses()()
	a := &attempt{Driver: run.NewDriver(opened), profile: &run.Profile{Notes: installationNotes(opened)}}
	cause := a.serveOnce(ctx)
	failure := &Error{Subject: s.Name, Cause: cause, Hints: a.hints()}
	if errors.Is(context.Cause(ctx), launch.ErrExited) {
		failure.Cause = exitOf(a.Recorder.History())
	}
	if failure.Cause == nil {
		failure.Cause = a.CollectLast(parent)
		a.profile.Baseline.FirstDumps = a.Recorder.History().Dumps()
	}
	paused := a.pauseError()
	if err := opened.Close(parent); err != nil {
		return nil, err
	}
	if failure.Cause != nil && paused != nil {
		return nil, paused
	}
	if failure.Cause != nil {
		if failure.Recording = a.Recording(); !errors.Is(context.Cause(ctx), launch.ErrExited) {
			failure.Unserved = a.unserved
		}
		return nil, host.Explain(parent, failure)
	}
	return a.profile, nil
}

// pauseError stands in for the subject's failure if the harness itself has been stopped. Otherwise it is nil.
func (a *attempt) pauseError() error {
	if first, total := a.Recorder.History().Pauses(); first != nil {
		return fmt.Errorf("kubechurn itself was stopped for %s, which may be why %s did not serve its first tenant: run it again", total.Round(time.Second), a.Subject.Name)
	}
	return nil
}

func (a *attempt) serveOnce(ctx context.Context) error {
	// A helper in front of the subject cannot be ready yet.
	if err := a.Group.StartHelpers(ctx); err != nil && !errors.Is(err, launch.ErrNotReady) {
		return err
	}
	untried, err := a.refuseVacuousProbes(ctx)
	if err != nil {
		return err
	}
	if a.profile.OwnWebhooks, err = a.StartFirst(ctx); err != nil {
		return err
	}
	unconditional := a.unconditionalProbes(ctx)
	if err := a.Join(ctx, run.ProfileTenant); err != nil {
		return err
	}
	// The first round includes the tenant's registration, so the second is the one that is timed.
	for range 2 {
		work, err := a.Give(ctx, run.ProfileTenant, a.Probes()...)
		if err != nil {
			return err
		}
		start := time.Now()
		breached, err := a.AwaitDone(ctx, run.ProfileTenant, work)
		if err != nil {
			return err
		}
		if len(breached) > 0 {
			return a.explainUnserved(breached, unconditional)
		}
		a.profile.ReactionTime = time.Since(start)
		for _, w := range work {
			if slices.Contains(untried, w.Probe) && a.holdsUntouched(w) {
				return fmt.Errorf("probe %s holds although the subject has not written to its input, so it cannot fail: expect something that the subject makes", w.Probe.Name)
			}
		}
		state, err := a.TakeCensus(ctx, run.ProfileTenant)
		if err != nil {
			return err
		}
		a.profile.EndStates = append(a.profile.EndStates, state)
		if err := a.learnFromWork(ctx, work); err != nil {
			return err
		}
	}
	if err := a.Collect(ctx); err != nil {
		return err
	}
	if err := a.learn(); err != nil {
		return err
	}
	a.profile.Notes = append(a.profile.Notes, a.surroundingNotes()...)
	for _, name := range unconditional {
		a.profile.Notes = append(a.profile.Notes, fmt.Sprintf("probe %s holds before any tenant exists, so it shows only that a process is up", name))
	}
	if len(unconditional) == len(a.Probes()) {
		return errors.New("every probe holds before any tenant exists: expect something that the subject makes for a tenant")
	}
	return nil
}

// explainUnserved notes which probes failed, if another shows that the subject was started properly.
func (a *attempt) explainUnserved(breached []model.Obligation, unconditional []string) error {
	var failed []string
	for _, o := range breached {
		failed = append(failed, o.Probe)
	}
	if slices.ContainsFunc(a.Probes(), func(p *subject.Probe) bool {
		return !slices.Contains(failed, p.Name) && !slices.Contains(unconditional, p.Name)
	}) {
		a.unserved = failed
	}
	first := breached[0]
	return fmt.Errorf("probe %s wanted %s, and after %s saw %s", first.Probe, first.Want, a.Timeouts.Served, first.Saw)
}

func exitOf(h *history.History) error {
	for _, e := range h.Events {
		if p := e.Process; p != nil && p.What == history.Exited && p.Excuse == "" {
			return fmt.Errorf("process %s exited (%s)", p.Name, p.Detail)
		}
	}
	return launch.ErrExited
}
