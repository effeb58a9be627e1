package session

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/objects"
	"github.com/kubechurn/kubechurn/internal/harness/session/probe"
	"github.com/kubechurn/kubechurn/internal/harness/session/tenancy"
)

const cleanupTimeout = 10 * time.Minute

var claimResource = corev1.SchemeGroupVersion.WithResource("persistentvolumeclaims")

// trackWrites sets up the clients with which the harness writes. They remember each change, and the teardown undoes
// them all.
func (s *Session) trackWrites(ctx context.Context) (_ teardown, err error) {
	c := s.host.Cluster
	typed, untyped, err := c.Clients(func(transport http.RoundTripper) http.RoundTripper {
		if transport = actAs(s.Subject.Tenant.As, transport); s.Subject.HasWorkload() {
			return s.retryWhileWebhookIsDown(transport)
		}
		return transport
	})
	if err != nil {
		return nil, err
	}
	client := objects.NewClient(untyped, c.Mapper)
	s.Prober = &probe.Prober{Objects: client}
	s.Namespaces = &tenancy.Namespaces{Client: typed.CoreV1().Namespaces(), Prober: s.Prober, Tenant: s.Subject.Tenant, Recorder: s.Recorder}
	if err := s.BindPolicies(ctx); err != nil {
		return nil, err
	}
	if s.originals, err = client.KeepOriginals(ctx, s.inScenarioNamespace, c.AsStored); err != nil {
		return nil, err
	}
	return func(ctx context.Context) error {
		if err := s.cleanCluster(ctx); err != nil {
			s.host.cleanupErr = errors.Join(errors.New("an earlier scenario could not be cleaned up"), err)
			return s.host.cleanupErr
		}
		return nil
	}, nil
}

// ForceDelete removes a namespace at once, whatever finalizers it holds.
func (s *Session) ForceDelete(ctx context.Context, namespace string) error {
	return s.host.Cluster.ForceDelete(ctx, namespace)
}

// inScenarioNamespace reports whether the object is one of the scenario's namespaces or is in one, and so is deleted
// with it.
func (s *Session) inScenarioNamespace(ref objects.Ref) bool {
	return s.Namespaces.WasMade(ref.DeletedWith())
}

func (s *Session) keepOriginal(ctx context.Context, r *history.Request) {
	if r.Resource != "" && r.Verb != "create" {
		s.originals.Keep(ctx, refOf(r, r.Name))
	}
}

// cleanCluster deletes the scenario's namespaces, and whatever the harness or the subject created outside them, such as
// a Lease that the next session would have to wait for. It then restores the objects that either of them changed or
// deleted. New CRDs stay, since they hold no state and are slow to install.
func (s *Session) cleanCluster(ctx context.Context) error {
	if err := s.host.Cluster.Err(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, cleanupTimeout)
	defer cancel()
	// The subject has stopped by now, so it cannot register its webhooks again.
	if s.Subject.HasWorkload() {
		if err := s.host.Cluster.RemoveWebhooks(ctx); err != nil {
			return err
		}
	}
	if err := s.UnbindPolicies(ctx); err != nil {
		return err
	}
	namespaces := s.Namespaces.Made()
	made := s.Prober.Objects.Written()
	for _, creation := range Creations(s.Recorder.History()) {
		made = append(made, creation.Ref)
	}
	for _, ref := range made {
		switch {
		case s.inScenarioNamespace(ref), s.originals.Has(ref), ref.IsCRD():
		case ref.IsNamespace():
			if !s.host.installed.needsNamespace(ref.Name) {
				namespaces = append(namespaces, ref.Name)
			}
		default:
			ref.Resource = s.host.Cluster.AsStored(ref.Resource)
			if err := errors.Join(s.Prober.Objects.Destroy(ctx, ref), s.destroyClaimsOf(ctx, ref)); err != nil {
				return err
			}
		}
	}
	dying, err := s.originals.TerminatingNamespaces(ctx)
	if err != nil {
		return err
	}
	if err := s.host.Cluster.Discard(ctx, append(namespaces, dying...)...); err != nil {
		return err
	}
	restored, err := s.originals.Restore(ctx)
	// If the manifests may have been touched, the next session installs them again. That renews tokens, waits for RBAC,
	// and brings back objects that were deleted along with an owner or a namespace.
	s.host.installed.stale = s.host.installed.stale || restored || slices.ContainsFunc(s.originals.Touched(), func(ref objects.Ref) bool {
		return !s.originals.Has(ref) && s.host.installed.hasManifestWith("name", ref.Name)
	})
	return err
}

// destroyClaimsOf removes the claims that were made for a StatefulSet, which outlive it.
func (s *Session) destroyClaimsOf(ctx context.Context, set objects.Ref) error {
	if set.Resource.GroupResource() != appsv1.Resource("statefulsets") {
		return nil
	}
	ref := objects.Ref{Resource: claimResource, Namespace: set.Namespace}
	claims, err := s.Prober.Objects.List(ctx, ref)
	isItsOwn := regexp.MustCompile("-" + regexp.QuoteMeta(set.Name) + `-\d+$`)
	for _, claim := range claims {
		if ref.Name = claim.GetName(); isItsOwn.MatchString(ref.Name) && !s.host.installed.hasManifestWith("name", ref.Name) {
			err = errors.Join(err, s.Prober.Objects.Destroy(ctx, ref))
		}
	}
	return err
}
