package run

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

const preflightNamespace = "kubechurn-preflight"

// Profile is what the preflight learned of a subject.
type Profile struct {
	// Notes qualify every verdict on the subject.
	Notes []string

	requests         []*history.Request
	faultFreeWatches map[string]int
	// reactionTime is how long work took to be done once it had all been given.
	reactionTime time.Duration
}

// PreflightError says why a subject could not serve one tenant without faults.
type PreflightError struct {
	Subject string
	Cause   error
	// Hints are the likely causes, and the ends of the logs.
	Hints []string
	// Output maps a process to what it printed.
	Output map[string][]byte
}

func (e *PreflightError) Error() string {
	lines := append([]string{fmt.Sprintf("%s failed its preflight (one tenant, no faults): %v", e.Subject, e.Cause)}, e.Hints...)
	return strings.Join(lines, "\n  ")
}

func (e *Environment) preflight(parent context.Context, s *subject.Subject) (*Profile, error) {
	session, ctx, err := e.Open(parent, s, SessionOptions{})
	if err != nil {
		return nil, err
	}
	r := &runner{env: e, subject: s, Session: session, profile: &Profile{Notes: e.installed.notes()}}
	cause := r.serveOnce(ctx)
	failure := &PreflightError{Subject: s.Name, Cause: cause, Hints: r.hints()}
	if errors.Is(context.Cause(ctx), ErrSubjectExited) {
		failure.Cause = exitOf(r.Recorder.History())
	}
	if _, err := session.Close(parent); err != nil {
		return nil, err
	}
	if failure.Cause != nil {
		failure.Output = r.output()
		return nil, failure
	}
	h := r.Recorder.History()
	r.profile.faultFreeWatches = check.FaultFreeWatches(h)
	for _, event := range h.Events {
		if event.Request != nil {
			r.profile.requests = append(r.profile.requests, event.Request)
		}
	}
	return r.profile, nil
}

func (r *runner) serveOnce(ctx context.Context) error {
	if err := r.refuseVacuousProbes(ctx); err != nil {
		return err
	}
	if err := r.Group.Start(ctx); err != nil {
		return err
	}
	if err := r.Namespaces.Join(ctx, preflightNamespace); err != nil {
		return err
	}
	// The first round includes the tenant's registration, so the second is the one that is timed.
	for range 2 {
		jobs, err := r.give(ctx, preflightNamespace, r.probes(nil))
		if err != nil {
			return err
		}
		start := time.Now()
		undone, err := r.awaitDone(ctx, jobs, r.subject.Timeouts.Served)
		if err != nil {
			return err
		}
		if len(undone) > 0 {
			j := undone[0]
			return fmt.Errorf("probe %s wanted %s, and after %s saw %s", j.Probe.Name, j.Want(), r.subject.Timeouts.Served, j.saw)
		}
		r.profile.reactionTime = time.Since(start)
	}
	return errors.Join(r.awaitProfiles(ctx), r.readSeriesBefore(ctx))
}

// refuseVacuousProbes looks for each result while no process runs: a probe that holds then could never fail.
func (r *runner) refuseVacuousProbes(ctx context.Context) error {
	const namespace = "kubechurn-vacant"
	if err := r.Namespaces.Create(ctx, namespace); err != nil {
		return err
	}
	var jobs []*job
	for _, p := range r.probes(nil) {
		// An error here may only mean that the subject installs the CRD itself. If not, it comes again.
		given, _ := r.give(ctx, namespace, []*subject.Probe{p})
		jobs = append(jobs, given...)
	}
	done, err := watchWork(ctx, jobs, r.subject.Timeouts.Quiet)
	if err != nil {
		return err
	}
	if len(done) > 0 {
		return fmt.Errorf("probe %s holds while the subject is not running, so it cannot fail: expect something that the subject makes", done[0].Probe.Name)
	}
	return r.env.Cluster.ForceDelete(ctx, namespace)
}

func (r *runner) awaitProfiles(ctx context.Context) error {
	_, err := poll.Until(ctx, poll.After(r.subject.Timeouts.Ready), func() (bool, error) {
		for _, process := range r.Group.Processes {
			r.measure(ctx, process, history.Load{}, nil)
		}
		return r.unreadableProfile() == nil, nil
	})
	return errors.Join(err, r.unreadableProfile())
}

func exitOf(h *history.History) error {
	for _, e := range h.Events {
		if p := e.Process; p != nil && p.What == history.Exited {
			return fmt.Errorf("process %s exited (%s)", p.Name, p.Detail)
		}
	}
	return ErrSubjectExited
}

// hints lists what the API server refused or did not know, and how each log ends.
func (r *runner) hints() []string {
	const mostHints = 8
	refusals, spoke := map[string]bool{}, map[string]bool{}
	r.Recorder.History().Replay(func(s *history.State, e history.Event) {
		if e.Response == nil || s.Request(e.Response.Request) == nil {
			return
		}
		request := s.Request(e.Response.Request)
		spoke[request.Process] = true
		switch notFound := e.Response.Status == 404; {
		case e.Response.Refusal != "":
			refusals["The API server refused: "+e.Response.Refusal] = true
		case notFound && request.Resource != "" && request.Name == "" && request.IsRead():
			refusals[fmt.Sprintf("The API server has no %s: is its CRD listed under crds?", request.GroupResource())] = true
		case notFound && strings.HasPrefix(request.Path, "/apis/"):
			refusals[fmt.Sprintf("The API server has no %s: is a CRD missing from crds?", request.Path)] = true
		}
	})
	hints := slices.Sorted(maps.Keys(refusals))
	hints = hints[:min(len(hints), mostHints)]
	for _, process := range r.Group.Processes {
		if !spoke[process.Name] && process.HasStarted() {
			hints = append(hints, process.Name+" sent the API server no request. If it ignores KUBECONFIG, pass $(KUBECONFIG) in a flag.")
		}
		if tail := process.LogTail(); len(tail) > 0 {
			hints = append(hints, "The log of "+process.Name+" ends:")
			for _, line := range tail {
				hints = append(hints, "  "+line)
			}
		}
	}
	return hints
}

func (i *installation) notes() []string {
	var notes []string
	for _, process := range i.subject.Processes {
		if process.ServiceAccount == "" {
			notes = append(notes, process.Name+" ran as cluster admin, so bugs that need RBAC to show stayed hidden: set serviceAccount")
		}
	}
	for _, skipped := range i.skipped {
		notes = append(notes, "manifest skipped: "+skipped)
	}
	return notes
}
