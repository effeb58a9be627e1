package session

import (
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/objects"
	"github.com/kubechurn/kubechurn/internal/harness/session/probe"
	"github.com/kubechurn/kubechurn/internal/harness/session/tenancy"
)

const cleanupTimeout = 10 * time.Minute

// keepClusterClean provides the harness's own means of writing, all of which remember what there is to undo.
func (s *Session) keepClusterClean(ctx context.Context) (_ down, err error) {
	c := s.host.Cluster
	typed, untyped := c.Typed, c.Dynamic
	if s.Subject.HasWorkload() {
		if typed, untyped, err = c.Clients(s.awaitingWebhooks); err != nil {
			return nil, err
		}
	}
	client := objects.NewClient(untyped, c.Mapper)
	s.Prober = &probe.Prober{Objects: client}
	s.Namespaces = &tenancy.Namespaces{Client: typed.CoreV1().Namespaces(), Prober: s.Prober, Tenant: s.Subject.Tenant, Recorder: s.Recorder}
	if err := s.BindPolicies(ctx); err != nil {
		return nil, err
	}
	if s.originals, err = client.KeepOriginals(ctx, s.isOwn, c.AsStored); err != nil {
		return nil, err
	}
	return func(ctx context.Context) error {
		if err := s.cleanCluster(ctx); err != nil {
			s.host.spoiled = errors.Join(errors.New("an earlier scenario could not be cleaned up"), err)
			return s.host.spoiled
		}
		return nil
	}, nil
}

// ForceDelete removes a namespace at once, whatever finalizers it holds.
func (s *Session) ForceDelete(ctx context.Context, namespace string) error {
	return s.host.Cluster.ForceDelete(ctx, namespace)
}

// isOwn reports whether the object goes with one of the scenario's namespaces.
func (s *Session) isOwn(ref objects.Ref) bool {
	return s.Namespaces.WasMade(ref.Namespace) || ref.IsNamespace() && s.Namespaces.WasMade(ref.Name)
}

func (s *Session) keepOriginal(ctx context.Context, r *history.Request) {
	if r.Resource != "" && r.Verb != "create" {
		s.originals.Keep(ctx, refOf(r, r.Name))
	}
}

// cleanCluster removes the scenario's namespaces and what the harness or the subject made outside them, such as a
// leader's lease that the next copy would wait for. It then puts back what either of them changed or deleted.
// CRDs that they made stay: those hold no state, and are slow to install.
func (s *Session) cleanCluster(ctx context.Context) error {
	if err := s.host.Cluster.Err(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, cleanupTimeout)
	defer cancel()
	// Only now can the subject not register them again.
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
		case s.isOwn(ref), s.originals.Has(ref), ref.IsCRD():
		case ref.IsNamespace():
			if !s.host.installed.needsNamespace(ref.Name) {
				namespaces = append(namespaces, ref.Name)
			}
		default:
			ref.Resource = s.host.Cluster.AsStored(ref.Resource)
			if err := s.Prober.Objects.Destroy(ctx, ref); err != nil {
				return err
			}
		}
	}
	dying, err := s.originals.TerminatingNamespaces(ctx)
	if err != nil {
		return err
	}
	if err := s.host.Cluster.ForceDelete(ctx, append(namespaces, dying...)...); err != nil {
		return err
	}
	restored, err := s.originals.Restore(ctx)
	// Installing again renews tokens and waits for RBAC, and brings back what went with a deleted owner or namespace.
	s.host.installed.stale = restored || slices.ContainsFunc(s.originals.Touched(), func(ref objects.Ref) bool {
		return !s.originals.Has(ref) && s.host.installed.hasManifestWith("name", ref.Name)
	})
	return err
}

// Creation is an object that a process made.
type Creation struct {
	objects.Ref
	Process string
}

// Creations lists what the processes made in a history, teardown included.
func Creations(h *history.History) []Creation {
	writes := map[int64]*history.Request{}
	var created []Creation
	for _, e := range h.Events {
		switch {
		case e.Request != nil && e.Request.MayCreate():
			writes[e.Request.ID] = e.Request
		case e.Response != nil && e.Response.Created != "" && writes[e.Response.Request] != nil:
			r := writes[e.Response.Request]
			created = append(created, Creation{refOf(r, e.Response.Created), r.Process})
		}
	}
	return created
}

func refOf(r *history.Request, name string) objects.Ref {
	return objects.Ref{Resource: schema.GroupVersionResource{Group: r.Group, Version: r.Version, Resource: r.Resource}, Namespace: r.Namespace, Name: name}
}
