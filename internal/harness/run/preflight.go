package run

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/gather"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/session"
	"github.com/kubechurn/kubechurn/internal/harness/session/launch"
	"github.com/kubechurn/kubechurn/internal/harness/session/pod"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// PreflightName stands for the preflight in reports and waivers.
const PreflightName = "preflight"

const preflightNamespace = "kubechurn-preflight"

// Profile is what the preflight learned of a subject.
type Profile struct {
	// Notes qualify every verdict on the subject.
	Notes []string

	requests []*history.Request
	baseline history.Baseline
	// reactionTime is how long work took to be done once it had all been given.
	reactionTime time.Duration
	// Leaders are the processes that led by a Lease.
	Leaders []string
	// KeepsApart means that some probe can give two tenants work of one name.
	KeepsApart bool
	// MakesCRDs means that the subject installs some itself, which then stay on that control plane.
	MakesCRDs bool
}

// Sends reports whether the processes under test sent traffic of that kind, in whichever tenant.
func (p *Profile) Sends(match scenario.Match, fits func(*history.Request) bool) bool {
	if match.Namespace != "" {
		match.Namespace = preflightNamespace
	}
	return slices.ContainsFunc(p.requests, func(r *history.Request) bool { return match.Matches(r) && fits(r) })
}

// PreflightError says why a subject could not serve one tenant without faults.
type PreflightError struct {
	Subject string
	Cause   error
	// Hints are the likely causes, and the ends of the logs.
	Hints []string
	// Unserved names the probes that failed, if others were served. That is a bug, and no mistake in how it was started.
	Unserved []string
	Recording
}

func (e *PreflightError) Error() string {
	lines := append([]string{fmt.Sprintf("%s failed its preflight (one tenant, no faults): %v", e.Subject, e.Cause)}, e.Hints...)
	return strings.Join(lines, "\n  ")
}

// Preflight has the subject serve one tenant without faults. One that cannot yields a *PreflightError.
func Preflight(parent context.Context, host *session.Host, s *subject.Subject) (*Profile, error) {
	opened, ctx, err := host.Open(parent, s, session.Options{TraceAncestors: true, Scenario: PreflightName})
	if err != nil {
		return nil, err
	}
	defer opened.Recorder.WatchForPauses()()
	r := newRunner(opened, &Profile{Notes: installationNotes(opened)})
	cause := r.serveOnce(ctx)
	failure := &PreflightError{Subject: s.Name, Cause: cause, Hints: r.hints()}
	if errors.Is(context.Cause(ctx), launch.ErrExited) {
		failure.Cause = exitOf(r.Recorder.History())
	}
	if failure.Cause == nil {
		failure.Cause = r.collectLast(parent, true)
		r.profile.baseline.FirstDumps = r.Recorder.History().Dumps()
	}
	paused := r.pauseError()
	if err := opened.Close(parent); err != nil {
		return nil, err
	}
	if failure.Cause != nil && paused != nil {
		return nil, paused
	}
	if failure.Cause != nil {
		if failure.Recording = r.recording(); !errors.Is(context.Cause(ctx), launch.ErrExited) {
			failure.Unserved = r.unservedProbes
		}
		return nil, host.Explain(parent, failure)
	}
	return r.profile, nil
}

// pauseError stands in for the subject's failure if the harness itself has been stopped. Otherwise it is nil.
func (r *runner) pauseError() error {
	if first, total := r.Recorder.History().Pauses(); first != nil {
		return fmt.Errorf("kubechurn itself was stopped for %s, which may be why %s did not serve its first tenant: run it again", total.Round(time.Second), r.Subject.Name)
	}
	return nil
}

// learn fills in the profile from the history, and refuses a subject of which the checks could see nothing.
func (r *runner) learn() error {
	h, p := r.Recorder.History(), r.profile
	p.baseline = history.Baseline{FaultFreeWatches: model.MostIdenticalWatches(h), FaultFreeSeries: map[string]int{}}
	var unread []*history.Unread
	end := model.Replay(h, func(_ *model.State, e history.Event) {
		switch {
		case e.Request != nil:
			p.requests = append(p.requests, e.Request)
		case e.Process != nil && e.Process.Excuse != "":
			p.Notes = append(p.Notes, e.Process.Restart())
		case e.Metrics != nil:
			process := history.ProcessOf(e.Metrics.Process)
			p.baseline.FaultFreeSeries[process], unread = max(p.baseline.FaultFreeSeries[process], e.Metrics.Total), append(unread, e.Metrics.Unread)
		case e.Sample != nil:
			unread = slices.AppendSeq(unread, maps.Values(e.Sample.Unread))
		}
	})
	for _, process := range r.Group.UnderTest() {
		if len(end.Elections(process.Name)) > 0 {
			p.Leaders = append(p.Leaders, history.ProcessOf(process.Name))
		}
	}
	p.MakesCRDs = slices.ContainsFunc(session.Creations(h), session.Creation.IsCRD)
	p.KeepsApart = slices.ContainsFunc(r.probes(nil), func(given *subject.Probe) bool { return r.Prober.ShapeOf(given).Apart })
	if !slices.ContainsFunc(p.requests, func(request *history.Request) bool { return request.Resource != "" }) {
		return errors.New("it sent the API server no request about any object, so nothing that a scenario does could reach it")
	}
	if holder := model.SharedIdentity(h); holder != "" {
		return fmt.Errorf("two of its instances hold one Lease as %q, so both lead: give each an identity of its own, with $(REPLICA)", holder)
	}
	if at := slices.IndexFunc(unread, func(u *history.Unread) bool { return u != nil && u.Cause == history.Failed }); at >= 0 {
		return errors.New(unread[at].Why)
	}
	return nil
}

func (r *runner) serveOnce(ctx context.Context) error {
	// A helper in front of the subject cannot be ready yet.
	if err := r.Group.StartHelpers(ctx); err != nil && !errors.Is(err, launch.ErrNotReady) {
		return err
	}
	untried, err := r.refuseVacuousProbes(ctx)
	if err != nil {
		return err
	}
	if err := r.Session.Start(ctx); err != nil {
		return err
	}
	unconditional := r.unconditionalProbes(ctx)
	if err := r.joinFirst(ctx); err != nil {
		return err
	}
	// The first round includes the tenant's registration, so the second is the one that is timed.
	for range 2 {
		jobs, err := r.give(ctx, preflightNamespace, r.probes(nil))
		if err != nil {
			return err
		}
		start := time.Now()
		err = r.awaitDone(ctx, r.freshDone(preflightNamespace, jobs))
		if unserved, isUnserved := errors.AsType[*unservedError](err); isUnserved {
			return r.explainUnserved(unserved.breached, jobs, unconditional)
		} else if err != nil {
			return err
		}
		r.profile.reactionTime = time.Since(start)
		for _, j := range ofProbes(jobs, untried) {
			if err := r.refuseUntouched(j); err != nil {
				return err
			}
		}
	}
	if err := r.collect(ctx, gather.AtStart); err != nil {
		return err
	}
	if err := r.learn(); err != nil {
		return err
	}
	for _, name := range unconditional {
		r.profile.Notes = append(r.profile.Notes, fmt.Sprintf("probe %s holds before any tenant exists, so it shows only that a process is up", name))
	}
	if len(unconditional) == len(r.probes(nil)) {
		return errors.New("every probe holds before any tenant exists: expect something that the subject makes for a tenant")
	}
	return nil
}

// explainUnserved notes which probes failed, if another shows that the subject was started properly.
func (r *runner) explainUnserved(breached []model.Obligation, jobs []*job, unconditional []string) error {
	if slices.ContainsFunc(jobs, func(j *job) bool { return j.seenDone && !slices.Contains(unconditional, j.Probe.Name) }) {
		for _, o := range breached {
			r.unservedProbes = append(r.unservedProbes, o.Probe)
		}
	}
	first := breached[0]
	return fmt.Errorf("probe %s wanted %s, and after %s saw %s", first.Probe, first.Want, r.Timeouts.Served, first.Saw)
}

func (r *runner) joinFirst(ctx context.Context) error {
	return untilAdmitted(ctx, r.Timeouts.Ready, func() error { return r.Namespaces.Join(ctx, preflightNamespace) })
}

func exitOf(h *history.History) error {
	for _, e := range h.Events {
		if p := e.Process; p != nil && p.What == history.Exited && p.Excuse == "" {
			return fmt.Errorf("process %s exited (%s)", p.Name, p.Detail)
		}
	}
	return launch.ErrExited
}

// hints lists what the API server refused or did not know, and how each log ends.
func (r *runner) hints() []string {
	const mostHints = 8
	refusals, spoke := map[string]bool{}, map[string]bool{}
	model.Replay(r.Recorder.History(), func(s *model.State, e history.Event) {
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
	hints = append(hints, pod.Notes(r.Subject)...)
	for _, process := range r.Group.Processes {
		switch {
		case !process.HasStarted() || process.Helper || pod.IsIsolated(process.Spec):
		case process.Spec.Pod:
			hints = append(hints, process.Name+" found no mounted account. If it looks there for its namespace, as for leader election, set args that name one or leave that out.")
		case !spoke[process.Name]:
			hints = append(hints, process.Name+" sent the API server no request. If it ignores KUBECONFIG, pass $(KUBECONFIG) in a flag, or run it as a Pod.")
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

func installationNotes(s *session.Session) []string {
	notes := pod.Notes(s.Subject)
	for _, process := range s.Subject.Processes {
		if process.Func != nil && launch.HostHasToken() {
			notes = append(notes, process.Name+" ran in process, where this machine's ServiceAccount token cannot be hidden from it: it must use only the config that it is given")
		}
		if process.ServiceAccount == "" && !process.Helper {
			notes = append(notes, process.Name+" ran as cluster admin, so bugs that need RBAC to show stayed hidden: set serviceAccount")
		}
	}
	for _, skipped := range s.SkippedManifests() {
		notes = append(notes, "manifest skipped: "+skipped)
	}
	return notes
}
