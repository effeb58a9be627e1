package session

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// installedAt returns the subject as it is installed when a session starts so.
func installedAt(start history.Start, s *subject.Subject) *subject.Subject {
	switch start {
	case history.PreviousRelease:
		return s.Previous()
	case history.NoOptionalCRDs:
		return s.WithoutOptionalCRDs()
	}
	return s
}

// Installed returns the subject as it is installed now.
func (s *Session) Installed() *subject.Subject { return s.installed.Load() }

// InstallOptionalCRDs ends a start without them.
func (s *Session) InstallOptionalCRDs(ctx context.Context) error {
	_, err := s.host.Cluster.Install(ctx, s.Subject.OptionalCRDs, nil)
	s.installed.Store(s.Subject)
	return err
}

// InstallPresent applies the present CRDs, manifests and webhooks over those of the previous release, and leaves the
// processes alone. prune deletes what only the previous release had.
func (s *Session) InstallPresent(ctx context.Context) (prune func() error, err error) {
	h, old := s.host, s.host.installed
	next := &installation{subject: s.Subject, tokens: map[string]string{}, pods: old.pods, podsMade: old.podsMade, workloads: old.workloads, stale: true}
	if next.plan, err = planFor(s.Subject, old.plan); err != nil {
		return nil, err
	}
	next.dropped, h.installed = missingFrom(next.plan.Manifests, old.plan.Manifests), next
	s.installed.Store(s.Subject)
	s.stopInjecting()
	if err := h.apply(ctx, next); err != nil {
		return nil, err
	}
	if err := h.Cluster.AddWebhooks(ctx, next.plan.Configurations); err != nil {
		return nil, err
	}
	s.startInjecting(ctx)
	return func() error {
		for _, configuration := range missingFrom(next.plan.Configurations, old.plan.Configurations) {
			placed, err := s.Prober.Objects.Place(configuration, "")
			if err == nil {
				err = s.Prober.Objects.Delete(ctx, placed.Ref)
			}
			if err != nil {
				return err
			}
		}
		return h.Cluster.Uninstall(ctx, next.dropped)
	}, s.BindPolicies(ctx)
}

// missingFrom returns those of the manifests whose objects are not among the others.
func missingFrom(others, manifests []map[string]any) []map[string]any {
	identity := func(manifest map[string]any) string {
		o := unstructured.Unstructured{Object: manifest}
		return fmt.Sprint(o.GroupVersionKind().GroupKind(), " ", o.GetNamespace(), " ", o.GetName())
	}
	return slices.DeleteFunc(slices.Clone(manifests), func(manifest map[string]any) bool {
		return slices.ContainsFunc(others, func(other map[string]any) bool { return identity(other) == identity(manifest) })
	})
}
