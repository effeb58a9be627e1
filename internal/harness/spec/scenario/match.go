package scenario

import (
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

// Match selects requests. An empty field matches everything.
type Match struct {
	Process string `file:"process" doc:"One of the subject's processes. Default: all but the helpers."`
	// Namespace never matches a cluster-wide request.
	Namespace string `file:"namespace" doc:"Never matches a cluster-wide request. It does match a list or watch with the field selector metadata.namespace=NAME."`
	// ClusterWide matches only requests for resources that name no namespace.
	ClusterWide bool `file:"clusterWide" doc:"Only requests that name no namespace. A request for a Namespace object is one. Not together with namespace."`
	// Resource is a plural such as "deployments", with an optional group and subresource: "deployments.apps/status".
	Resource string `file:"resource,lower" doc:"Such as pods, deployments.apps or pods/status. pods matches their subresources too, and pods/ does not."`
	// Verbs are lower-case Kubernetes verbs. A streaming list counts as both list and watch.
	Verbs []string `file:"verbs,single,lower,enum=get|list|watch|create|update|patch|delete|deletecollection" doc:"A streaming list is both list and watch."`
}

// Matches reports whether the match selects the request.
func (m Match) Matches(r *history.Request) bool {
	switch {
	case m.Process != "" && m.Process != history.ProcessOf(r.Process) && m.Process != r.Process,
		m.Namespace != "" && m.Namespace != r.Namespace,
		m.ClusterWide && (r.Namespace != "" || r.Resource == ""),
		m.Resource != "" && !m.matchesResource(r):
		return false
	}
	return len(m.Verbs) == 0 || slices.Contains(m.Verbs, r.Verb) || r.StreamingList && slices.Contains(m.Verbs, "list")
}

func (m Match) matchesResource(r *history.Request) bool {
	resource, subresource, narrowed := strings.Cut(m.Resource, "/")
	return (resource == r.Resource || resource == r.GroupResource()) && (!narrowed || subresource == r.Subresource)
}
