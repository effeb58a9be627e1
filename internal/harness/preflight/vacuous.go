package preflight

import (
	"context"
	"fmt"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/run"
	"github.com/kubechurn/kubechurn/internal/harness/session/objects"
	"github.com/kubechurn/kubechurn/internal/harness/session/probe"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// unconditionalProbes names those whose result is there for a namespace that does not exist yet.
func (a *attempt) unconditionalProbes(ctx context.Context) (names []string) {
	for _, p := range a.Probes() {
		if a.Prober.HasResultWithoutInput(ctx, p, run.ProfileTenant) {
			names = append(names, p.Name)
		}
	}
	return names
}

// refuseVacuousProbes looks for each result while only helpers run: a probe that holds then could never fail.
// It returns the probes that it could not try, since their input needs the subject's conversion webhook.
func (a *attempt) refuseVacuousProbes(ctx context.Context) (untried []*subject.Probe, err error) {
	const namespace = "kubechurn-vacant"
	if err := a.UnbindPolicies(ctx); err != nil {
		return nil, err
	}
	if err := a.Namespaces.Create(ctx, namespace); err != nil {
		return nil, err
	}
	var work []*probe.Work
	for _, p := range a.Probes() {
		// An error here may only mean that the subject installs the CRD itself. If not, it comes again.
		given, _ := a.Give(ctx, namespace, p)
		if work = append(work, given...); len(given) > 0 && given[0].Refusal() != nil {
			untried = append(untried, p)
		}
	}
	done, err := a.WatchIgnored(ctx, namespace, work)
	if err != nil {
		return nil, err
	}
	if len(done) > 0 {
		return nil, fmt.Errorf("probe %s holds while the subject is not running, so it cannot fail: expect something that the subject makes", done[0].Probe)
	}
	if err := a.ForceDelete(ctx, namespace); err != nil {
		return nil, err
	}
	return untried, a.BindPolicies(ctx)
}

// holdsUntouched stands in for refuseVacuousProbes where that could not give the input. It reports whether the result is
// of an input's kind, although the subject has written to none of the inputs' resources.
func (a *attempt) holdsUntouched(w *probe.Work) bool {
	isOfInputsKind := slices.ContainsFunc(w.Probe.Apply, func(input scenario.Object) bool {
		return !slices.ContainsFunc(w.Probe.Expectations(), func(e subject.Expectation) bool { return e.Object["kind"] != input["kind"] })
	})
	isWritten := slices.ContainsFunc(a.Recorder.History().Events, func(e history.Event) bool {
		return e.Request != nil && e.Request.IsWork() && slices.ContainsFunc(w.Own(), func(input objects.Ref) bool { return input.Resource.Resource == e.Request.Resource })
	})
	return isOfInputsKind && !isWritten
}
