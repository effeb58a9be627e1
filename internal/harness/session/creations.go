package session

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/objects"
)

// Creation is an object that a process made.
type Creation struct {
	objects.Ref
	Process string
}

// Creations lists the objects that the subject's processes created in a history, including during the teardown.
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
