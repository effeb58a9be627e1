package gather

import (
	"context"
	"iter"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session"
	"github.com/kubechurn/kubechurn/internal/harness/session/objects"
)

// existingObject is an object that was made in the scenario, and is not being deleted.
type existingObject struct {
	session.Creation
	object *unstructured.Unstructured
}

// subjectsCreations lists the objects that the subject created. It leaves out Events, which expire, and CRDs, which
// stay installed.
func subjectsCreations(h *history.History) []session.Creation {
	return slices.DeleteFunc(session.Creations(h), func(c session.Creation) bool {
		return c.Resource.Resource == "events" || c.IsCRD() || h.IsHelper(c.Process)
	})
}

// MadeBySubject returns the objects that the subject has created and that still exist, oldest first.
func MadeBySubject(ctx context.Context, s *session.Session) (iter.Seq2[objects.Ref, *unstructured.Unstructured], error) {
	found, err := stillExisting(ctx, s, subjectsCreations(s.Recorder.History()))
	return func(yield func(objects.Ref, *unstructured.Unstructured) bool) {
		for _, o := range found {
			if !yield(o.Ref, o.object) {
				return
			}
		}
	}, err
}

// stillExisting returns those of the objects that exist and are not being deleted, each once, in the order in which
// they were first created.
func stillExisting(ctx context.Context, s *session.Session, made []session.Creation) (found []existingObject, err error) {
	listed, existing := map[objects.Ref]bool{}, map[objects.Ref]*unstructured.Unstructured{}
	for _, c := range made {
		if collection := (objects.Ref{Resource: c.Resource, Namespace: c.Namespace}); !listed[collection] {
			listed[collection] = true
			items, err := s.Prober.Objects.List(ctx, collection)
			// A CRD may have gone again, and a review is never stored.
			if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsMethodNotSupported(err) {
				return nil, err
			}
			for _, item := range items {
				existing[objects.Ref{Resource: c.Resource, Namespace: c.Namespace, Name: item.GetName()}] = &item
			}
		}
		if object := existing[c.Ref]; object != nil && object.GetDeletionTimestamp() == nil {
			found = append(found, existingObject{c, object})
			delete(existing, c.Ref)
		}
	}
	return found, nil
}
