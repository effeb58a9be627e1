package run

import (
	"context"
	"fmt"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/session/objects"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// unconditionalProbes names those whose result is there for a namespace that does not exist yet.
func (r *runner) unconditionalProbes(ctx context.Context) (names []string) {
	for _, p := range r.probes(nil) {
		if r.Prober.HasResultWithoutInput(ctx, p, preflightNamespace) {
			names = append(names, p.Name)
		}
	}
	return names
}

// refuseVacuousProbes looks for each result while only helpers run: a probe that holds then could never fail.
// It returns the probes that it could not try, since their input needs the subject's conversion webhook.
func (r *runner) refuseVacuousProbes(ctx context.Context) (untried []*subject.Probe, err error) {
	const namespace = "kubechurn-vacant"
	if err := r.UnbindPolicies(ctx); err != nil {
		return nil, err
	}
	if err := r.Namespaces.Create(ctx, namespace); err != nil {
		return nil, err
	}
	var jobs []*job
	for _, p := range r.probes(nil) {
		// An error here may only mean that the subject installs the CRD itself. If not, it comes again.
		given, _ := r.give(ctx, namespace, []*subject.Probe{p})
		if jobs = append(jobs, given...); len(given) > 0 && given[0].Refusal() != nil {
			untried = append(untried, p)
		}
	}
	decided, err := r.watchIgnored(ctx, namespace, jobs, r.Timeouts.Quiet)
	if err != nil {
		return nil, err
	}
	if done := withStatus(decided, model.Breached); len(done) > 0 {
		return nil, fmt.Errorf("probe %s holds while the subject is not running, so it cannot fail: expect something that the subject makes", done[0].Probe)
	}
	if err := r.ForceDelete(ctx, namespace); err != nil {
		return nil, err
	}
	return untried, r.BindPolicies(ctx)
}

// refuseUntouched stands in for refuseVacuousProbes where that could not give the input. A result of an input's kind
// then counts only if the subject has written to one of the inputs' resources.
func (r *runner) refuseUntouched(j *job) error {
	isOfInputsKind := slices.ContainsFunc(j.Probe.Apply, func(input scenario.Object) bool { return input["kind"] == j.Probe.Expect.Object["kind"] })
	isWritten := slices.ContainsFunc(r.Recorder.History().Events, func(e history.Event) bool {
		return e.Request != nil && e.Request.IsWork() && slices.ContainsFunc(j.Own(), func(input objects.Ref) bool { return input.Resource.Resource == e.Request.Resource })
	})
	if isOfInputsKind && !isWritten {
		return fmt.Errorf("probe %s holds although the subject has not written to its input, so it cannot fail: expect something that the subject makes", j.Probe.Name)
	}
	return nil
}
