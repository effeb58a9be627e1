package explore

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile"
)

// scope is where a request is aimed.
type scope string

const (
	inTenant    scope = "tenant"
	clusterWide scope = "cluster"
	// elsewhere is a namespace that the scenario did not make, such as the subject's own.
	elsewhere scope = "elsewhere"
)

// stage is what makes the subject send a request.
type stage string

const (
	atStart  stage = "start"
	atJoin   stage = "join"
	atWork   stage = "work"
	atRetire stage = "retire"
	atLeave  stage = "leave"
	atReturn stage = "return"
)

func stages() []stage { return []stage{atStart, atJoin, atWork, atRetire, atLeave, atReturn} }

// request is a kind of request: what is left of one without the names that differ from run to run.
type request struct {
	Process  string `json:"process"`
	Scope    scope  `json:"scope"`
	Resource string `json:"resource"`
	// Verb is list for a watch too, since an informer falls back from one on the other.
	Verb string `json:"verb"`
}

// sighting is a kind of request that the subject sends without faults.
type sighting struct {
	request
	Stage   stage `json:"stage"`
	Watched bool  `json:"watched,omitempty"`
}

// Traffic is what a subject sends without faults. It is sorted, and holds no count, time or name of an object,
// so that separate processes learn the same.
type Traffic struct {
	Version  int        `json:"version"`
	Requests []sighting `json:"requests"`
}

const trafficVersion = 1

func (r request) String() string {
	text := r.Verb + " " + r.Resource
	if r.Scope != inTenant {
		text += " (" + string(r.Scope) + ")"
	}
	return text
}

func (r request) writes() bool { return r.Verb != "get" && r.Verb != "list" }

func (r request) compare(other request) int {
	return cmp.Or(cmp.Compare(r.Process, other.Process), cmp.Compare(other.Scope, r.Scope),
		cmp.Compare(r.Resource, other.Resource), cmp.Compare(r.Verb, other.Verb))
}

// match selects this kind of request, on behalf of the tenant if it has one.
func (r request) match(tenant string) scenario.Match {
	m := scenario.Match{Process: r.Process, ClusterWide: r.Scope == clusterWide, Resource: r.Resource, Verbs: []string{r.Verb}}
	if r.Scope == inTenant {
		m.Namespace = tenant
	}
	if r.Verb == "list" {
		m.Verbs = append(m.Verbs, "watch")
	}
	return m
}

// classify leaves out discovery, which a match cannot single out, and Events and Leases, which follow the clock.
func classify(s *history.State, r *history.Request) (kind request, plannable bool) {
	if r == nil || r.Resource == "" || r.Resource == "events" || r.IsForLease() {
		return request{}, false
	}
	kind = request{Process: history.ProcessOf(r.Process), Scope: elsewhere, Resource: r.GroupResource(), Verb: r.Verb}
	if _, made := s.Tenant(r.Namespace); made {
		kind.Scope = inTenant
	} else if r.Namespace == "" {
		kind.Scope = clusterWide
	}
	if r.Subresource != "" {
		kind.Resource += "/" + r.Subresource
	}
	if r.IsWatch() {
		kind.Verb = "list"
	}
	return kind, true
}

// trafficOf reads the history of the cycle, given the stage that each of its steps belongs to.
func trafficOf(h *history.History, stageOfStep []stage) Traffic {
	seen := map[request]sighting{}
	h.Replay(func(s *history.State, e history.Event) {
		kind, plannable := classify(s, e.Request)
		if !plannable {
			return
		}
		now := stageOfStep[min(s.Step.Number, len(stageOfStep)-1)]
		sight, known := seen[kind]
		sight.request, sight.Watched = kind, sight.Watched || e.Request.IsWatch()
		switch {
		case sight.Watched && kind.Scope != inTenant:
			// A shared informer may open on either side of readiness. A restart and a join provoke it for sure.
			sight.Stage = atStart
		case !known:
			sight.Stage = now
		case sight.Stage == atJoin && now == atRetire && !sight.Watched:
			sight.Stage = atWork
		}
		seen[kind] = sight
	})
	return Traffic{Version: trafficVersion, Requests: slices.SortedFunc(maps.Values(seen), bySighting)}
}

func bySighting(a, b sighting) int { return a.compare(b.request) }

// commonWith drops what only one of two runs sent, such as a read after a conflict.
func (t Traffic) commonWith(other Traffic) Traffic {
	common := Traffic{Version: trafficVersion}
	for _, ours := range t.Requests {
		if i, found := slices.BinarySearchFunc(other.Requests, ours, bySighting); found {
			theirs := other.Requests[i]
			ours.Watched = ours.Watched && theirs.Watched
			ours.Stage = stages()[min(slices.Index(stages(), ours.Stage), slices.Index(stages(), theirs.Stage))]
			common.Requests = append(common.Requests, ours)
		}
	}
	return common
}

func (t Traffic) encode() []byte {
	data, _ := json.MarshalIndent(t, "", "  ") // Strings and booleans always encode.
	return append(data, '\n')
}

// LoadTraffic reads the traffic that an earlier exploration of the subject saved.
func LoadTraffic(path string, s *subject.Subject) (*Traffic, error) {
	data, err := yamlfile.ReadFile(path, yamlfile.MaxFileSize)
	if err != nil {
		return nil, err
	}
	var t Traffic
	if err := json.Unmarshal(data, &t); err != nil {
		return nil, fmt.Errorf("%s is not a %s: %w", path, trafficFile, err)
	}
	if t.Version != trafficVersion || len(t.Requests) == 0 {
		return nil, fmt.Errorf("%s is not a %s of version %d with at least one request", path, trafficFile, trafficVersion)
	}
	for i, sight := range t.Requests {
		if err := sight.check(s); err != nil {
			return nil, fmt.Errorf("%s: request %d: %w", path, i+1, err)
		}
	}
	slices.SortFunc(t.Requests, bySighting)
	t.Requests = slices.CompactFunc(t.Requests, func(a, b sighting) bool { return a.request == b.request })
	return &t, nil
}

func (sight sighting) check(s *subject.Subject) error {
	switch {
	case !slices.Contains([]scope{inTenant, clusterWide, elsewhere}, sight.Scope):
		return fmt.Errorf("unknown scope %q", sight.Scope)
	case !slices.Contains(stages(), sight.Stage):
		return fmt.Errorf("unknown stage %q", sight.Stage)
	case sight.Process == "" || sight.Resource == "":
		return fmt.Errorf("the process or the resource of %q is missing", strings.TrimSpace(sight.String()))
	}
	trial := &scenario.Scenario{Name: "traffic", Steps: []scenario.Step{
		{Fault: &scenario.Fault{Name: "trial", Match: sight.match(firstTenant), Hang: true}},
	}}
	return cmp.Or(trial.Validate(), s.Accepts(trial))
}
