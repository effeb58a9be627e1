package session

import (
	"context"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/plane/cluster"
	"github.com/kubechurn/kubechurn/internal/harness/session/objects"
)

// Like its webhooks, the subject's admission policies are in force only while it is being tested, and not while the
// harness sets up or cleans up.

// BindPolicies puts the admission policies among the subject's manifests in force.
func (s *Session) BindPolicies(ctx context.Context) error {
	return s.host.Cluster.BindPolicies(ctx, s.policyBindings())
}

// UnbindPolicies deletes their bindings, and any that the subject or a step has created.
func (s *Session) UnbindPolicies(ctx context.Context) error {
	const resource = "validatingadmissionpolicybindings"
	isMade := slices.ContainsFunc(Creations(s.Recorder.History()), func(c Creation) bool { return c.Resource.Resource == resource }) ||
		slices.ContainsFunc(s.Prober.Objects.Written(), func(ref objects.Ref) bool { return ref.Resource.Resource == resource })
	if !isMade && len(s.policyBindings()) == 0 {
		return nil
	}
	return s.host.Cluster.UnbindPolicies(ctx)
}

func (s *Session) policyBindings() []map[string]any {
	return slices.DeleteFunc(slices.Clone(s.host.installed.plan.Manifests), func(manifest map[string]any) bool {
		return manifest["kind"] != cluster.PolicyBindingKind
	})
}
