package scenario

import (
	"slices"
	"strings"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

// Fault is a match, one effect and a lifetime. Without Times or For it lasts until healed.
type Fault struct {
	Name  string `file:"name,required" doc:"What heal and fired call the fault."`
	Match Match  `file:"match,empty" doc:"Default: every request."`

	Status       int           `file:"status,oneof=effect,min=400,max=599" doc:"Answer with this status, without forwarding."`
	RetryAfter   time.Duration `file:"retryAfter" doc:"With status: the Retry-After to send."`
	Delay        time.Duration `file:"delay,oneof=effect" doc:"Hold requests this long."`
	Hang         bool          `file:"hang,oneof=effect" doc:"Hold requests until healed."`
	LoseResponse bool          `file:"loseResponse,oneof=effect" doc:"Forward, then fail the connection."`
	Kill         bool          `file:"kill,oneof=effect" doc:"Forward, then kill the process before the reply."`
	Watch        WatchEffect   `file:"watch,oneof=effect,lower,enum=end|reset|expire|stall|blackhole" doc:"What happens to open watches."`

	// After lets this many matches pass first.
	After int `file:"after,min=0" doc:"Let this many matches pass first."`
	// Times ends the fault after this many hits.
	Times int `file:"times,min=1" doc:"End after this many hits."`
	// For ends the fault this long after its first hit.
	For time.Duration `file:"for" doc:"End this long after the first hit."`
}

// WatchEffect is what a fault does to open watches.
type WatchEffect string

// The effects on open watches.
const (
	WatchEnd    WatchEffect = "end"
	WatchReset  WatchEffect = "reset"
	WatchExpire WatchEffect = "expire"
	WatchStall  WatchEffect = "stall"
	// WatchBlackHole silences the connection under a watch for good.
	WatchBlackHole WatchEffect = "blackhole"
)

// Match selects requests. An empty field matches everything.
type Match struct {
	Process string `file:"process" doc:"One of the subject's processes."`
	// Namespace never matches a cluster-wide request.
	Namespace string `file:"namespace" doc:"Never matches a cluster-wide request."`
	// ClusterWide matches only requests for resources that name no namespace.
	ClusterWide bool `file:"clusterWide" doc:"Only requests that name no namespace."`
	// Resource is a plural such as "deployments", with an optional group and subresource: "deployments.apps/status".
	Resource string `file:"resource,lower" doc:"Such as pods, deployments.apps or pods/status."`
	// Verbs are lower-case Kubernetes verbs. A streaming list counts as both list and watch.
	Verbs []string `file:"verbs,single,lower,enum=get|list|watch|create|update|patch|delete|deletecollection" doc:"A streaming list is both list and watch."`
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
