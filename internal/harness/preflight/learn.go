package preflight

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/run"
	"github.com/kubechurn/kubechurn/internal/harness/session"
	"github.com/kubechurn/kubechurn/internal/harness/session/objects"
	"github.com/kubechurn/kubechurn/internal/harness/session/probe"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// learn fills in the profile from the history, and refuses a subject of which the checks could see nothing.
func (a *attempt) learn() error {
	h, p := a.Recorder.History(), a.profile
	p.Baseline = history.Baseline{FaultFreeWatches: model.MostIdenticalWatches(h), FaultFreeSeries: map[string]int{}}
	var unread []*history.Unread
	end := model.Replay(h, func(_ *model.State, e history.Event) {
		switch {
		case e.Request != nil:
			p.Requests = append(p.Requests, e.Request)
		case e.Process != nil && e.Process.Excuse != "":
			p.Notes = append(p.Notes, e.Process.Restart())
		case e.Metrics != nil:
			process := history.ProcessOf(e.Metrics.Process)
			p.Baseline.FaultFreeSeries[process], unread = max(p.Baseline.FaultFreeSeries[process], e.Metrics.Total), append(unread, e.Metrics.Unread)
		case e.Sample != nil:
			unread = slices.AppendSeq(unread, maps.Values(e.Sample.Unread))
		}
	})
	for _, process := range a.Group.UnderTest() {
		if len(end.Elections(process.Name)) > 0 {
			p.Leaders = append(p.Leaders, history.ProcessOf(process.Name))
		}
	}
	p.Inputs = a.Inputs()
	const mutating = "MutatingWebhookConfiguration"
	p.Mutates = len(p.OwnWebhooks) > 0 || slices.ContainsFunc(a.Subject.Manifests, func(o scenario.Object) bool { return o["kind"] == mutating })
	p.MakesCRDs = slices.ContainsFunc(session.Creations(h), session.Creation.IsCRD)
	p.KeepsApart = slices.ContainsFunc(a.Probes(), func(given *subject.Probe) bool { return a.Prober.ShapeOf(given).Apart })
	if !slices.ContainsFunc(p.Requests, func(request *history.Request) bool { return request.Resource != "" }) {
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

// learnFromWork fills in what finished work shows of the subject.
func (a *attempt) learnFromWork(ctx context.Context, work []*probe.Work) error {
	p := a.profile
	for _, w := range work {
		isHeld, finalizersErr := w.HasFinalizers(ctx)
		reporters, err := w.Reporters(ctx, true)
		if err = errors.Join(err, finalizersErr); err != nil {
			return err
		}
		p.HoldsInputs = p.HoldsInputs || isHeld
		p.SayReady = slices.DeleteFunc(p.SayReady, func(name string) bool { return name == w.Probe.Name })
		if len(reporters) > 0 && !slices.ContainsFunc(reporters, func(input probe.Reporter) bool { return input.ReadyAs() == "" }) {
			p.SayReady = append(p.SayReady, w.Probe.Name)
		}
		for _, input := range reporters {
			p.ReportsReadiness, p.ReportsGeneration = p.ReportsReadiness || input.HasReadiness(), p.ReportsGeneration || input.ObservedGeneration() != 0
		}
	}
	pods, err := a.Prober.Objects.List(ctx, objects.Ref{Resource: corev1.SchemeGroupVersion.WithResource("pods"), Namespace: run.ProfileTenant})
	// Those that have run to completion may be gone again.
	p.HasPods = len(pods) > 0 || slices.ContainsFunc(session.Creations(a.Recorder.History()), func(c session.Creation) bool {
		return c.Namespace == run.ProfileTenant && (c.Resource.Resource == "pods" || c.Resource.Resource == "jobs")
	})
	return err
}
