package run

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/objects"
)

const cleanupTimeout = 10 * time.Minute

// cleanCluster removes the scenario's namespaces, and what the harness or the subject made outside them, such as
// a leader's lease that the next copy would wait for. CRDs stay: they hold no state, and are slow to install.
func (s *Session) cleanCluster(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, cleanupTimeout)
	defer cancel()
	namespaces := s.Namespaces.Made()
	var outside []objects.Ref
	for _, ref := range append(s.Prober.Objects.Written(), createdBySubject(s.Recorder.History())...) {
		switch {
		case ref.Resource.GroupResource() == schema.GroupResource{Resource: "namespaces"}:
			if !s.env.installed.needsNamespace(ref.Name) {
				namespaces = append(namespaces, ref.Name)
			}
		case ref.Resource.Resource != "customresourcedefinitions" && !slices.Contains(namespaces, ref.Namespace):
			outside = append(outside, ref)
		}
	}
	for _, ref := range outside {
		if err := s.Prober.Objects.Destroy(ctx, ref); err != nil {
			return err
		}
		s.env.installed.noteChange(ref)
	}
	return s.env.Cluster.ForceDelete(ctx, namespaces...)
}

func createdBySubject(h *history.History) []objects.Ref {
	writes := map[int64]*history.Request{}
	var created []objects.Ref
	for _, e := range h.Events {
		switch {
		case e.Request != nil && e.Request.MayCreate():
			writes[e.Request.ID] = e.Request
		case e.Response != nil && e.Response.Created != "" && writes[e.Response.Request] != nil:
			r := writes[e.Response.Request]
			resource := schema.GroupVersionResource{Group: r.Group, Version: r.Version, Resource: r.Resource}
			created = append(created, objects.Ref{Resource: resource, Namespace: r.Namespace, Name: e.Response.Created})
		}
	}
	return created
}

// noteChange has the manifests installed again if the object may be one of them.
func (i *installation) noteChange(ref objects.Ref) {
	i.stale = i.stale || i.hasManifestWith("name", ref.Name)
}

func (i *installation) needsNamespace(name string) bool {
	return slices.Contains([]string{"default", "kube-system", "kube-public", "kube-node-lease"}, name) || i.hasManifestWith("namespace", name)
}

func (i *installation) hasManifestWith(metadataField, value string) bool {
	return slices.ContainsFunc(i.subject.Manifests, func(manifest map[string]any) bool {
		metadata, _ := manifest["metadata"].(map[string]any)
		return metadata[metadataField] == value
	})
}
