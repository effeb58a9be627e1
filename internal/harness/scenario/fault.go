package scenario

import (
	"slices"
	"strings"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

// Fault is a match, one effect and a lifetime. Without Times or For it lasts until healed.
type Fault struct {
	Name  string
	Match Match

	Status       int
	RetryAfter   time.Duration
	Delay        time.Duration
	Hang         bool
	LoseResponse bool
	Kill         bool
	Watch        WatchEffect

	// After lets this many matches pass first.
	After int
	// Times ends the fault after this many hits.
	Times int
	// For ends the fault this long after its first hit.
	For time.Duration
}

// WatchEffect is what a fault does to open watches.
type WatchEffect string

// The effects on open watches.
const (
	WatchEnd    WatchEffect = "end"
	WatchReset  WatchEffect = "reset"
	WatchExpire WatchEffect = "expire"
	WatchStall  WatchEffect = "stall"
)

// Match selects requests. An empty field matches everything.
type Match struct {
	Process string
	// Namespace never matches a cluster-wide request.
	Namespace string
	// ClusterWide matches only requests for resources that name no namespace.
	ClusterWide bool
	// Resource is a plural such as "deployments", with an optional group and subresource: "deployments.apps/status".
	Resource string
	// Verbs are lower-case Kubernetes verbs. A streaming list counts as both list and watch.
	Verbs []string
}

// Matches reports whether the match selects the request.
func (m Match) Matches(r *history.Request) bool {
	switch {
	case m.Process != "" && m.Process != r.Process,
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
