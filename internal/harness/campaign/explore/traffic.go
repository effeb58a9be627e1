package explore

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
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

// stage is the point in a tenant's life that makes the subject send a request. traffic.json stores its value.
type stage string

const (
	atStart    stage = "start"
	atJoin     stage = "join"
	atWork     stage = "work"
	atUpdate   stage = "update"
	atDamage   stage = "damage"
	atWithdraw stage = "retire"
	atLeave    stage = "leave"
	atReturn   stage = "return"
	atDelete   stage = "delete"
)

func stages() []stage {
	return []stage{atStart, atJoin, atWork, atWithdraw, atUpdate, atDamage, atLeave, atReturn, atDelete}
}

// request is a kind of request. It leaves out the names that differ from run to run.
type request struct {
	Process  string `json:"process"`
	Scope    scope  `json:"scope"`
	Resource string `json:"resource"`
	// Verb is "list" for a watch too, since an informer falls back from one to the other.
	Verb string `json:"verb"`
}

// seenRequest is a kind of request that the subject sent without faults, with the stages in which it did.
type seenRequest struct {
	request
	// Stage is the first in which it is sent, and Later has the others.
	Stage   stage   `json:"stage"`
	Later   []stage `json:"later,omitempty"`
	Watched bool    `json:"watched,omitempty"`
	// Paged, MayBeOld and Unconditional are as in the history.
	Paged         bool `json:"paged,omitempty"`
	MayBeOld      bool `json:"mayBeOld,omitempty"`
	Unconditional bool `json:"unconditional,omitempty"`
}

func (req seenRequest) stages() []stage { return append([]stage{req.Stage}, req.Later...) }

// at returns a copy that has only the given stage.
func (req seenRequest) at(s stage) seenRequest {
	req.Stage, req.Later = s, nil
	return req
}

func (req seenRequest) in(all []stage) seenRequest {
	all = slices.DeleteFunc(stages(), func(s stage) bool { return !slices.Contains(all, s) })
	req = req.at(all[0])
	req.Later = append(req.Later, all[1:]...)
	return req
}

// Traffic is what a subject sends without faults. It is sorted, and holds no count, time or name of an object,
// so that separate processes learn the same.
type Traffic struct {
	Version  int           `json:"version"`
	Requests []seenRequest `json:"requests"`
	// Leaders are the processes that lead by a Lease.
	Leaders []string `json:"leaders,omitempty"`
	// KeepsApart means that two tenants can be given work of one name.
	KeepsApart bool `json:"keepsApart,omitempty"`
	// HasPods means that work leads to Pods, and ReportsReadiness that some input has a condition such as Ready.
	HasPods          bool `json:"hasPods,omitempty"`
	ReportsReadiness bool `json:"reportsReadiness,omitempty"`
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

// classify returns the kind of a request, and whether plans can aim at it. They cannot aim at discovery, which no match
// selects, or at Events and Leases, which are sent on timers.
func classify(s *model.State, r *history.Request) (kind request, plannable bool) {
	if r == nil || r.Resource == "" || r.Resource == "events" || r.IsForLease() {
		return request{}, false
	}
	kind = request{Process: history.ProcessOf(r.Process), Scope: elsewhere, Resource: r.FullResource(), Verb: r.Verb}
	if _, made := s.Tenant(r.Namespace); made {
		kind.Scope = inTenant
	} else if r.Namespace == "" {
		kind.Scope = clusterWide
	}

	if r.IsWatch() {
		kind.Verb = "list"
	}
	return kind, true
}

// trafficOf reads the history of the cycle, given the stage that each of its steps belongs to.
func trafficOf(h *history.History, stageOfStep []stage) Traffic {
	seen, during := map[request]seenRequest{}, map[request][]stage{}
	model.Replay(h, func(s *model.State, e history.Event) {
		r := e.Request
		kind, plannable := classify(s, r)
		// What is sent after the last step belongs to no stage.
		if !plannable || s.Step.Number >= len(stageOfStep) {
			return
		}
		req, known := seen[kind]
		seen[kind] = seenRequest{
			request: kind, Watched: req.Watched || r.IsWatch(), Paged: req.Paged || r.Paged, MayBeOld: req.MayBeOld || r.MayLeadToOldView(),
			Unconditional: r.Unconditional && (req.Unconditional || !known),
		}
		during[kind] = append(during[kind], stageOfStep[s.Step.Number])
	})
	traffic := Traffic{Version: trafficVersion}
	for kind, req := range seen {
		all := during[kind]
		switch {
		case req.Watched && kind.Scope != inTenant:
			// A shared informer may open its watch before or after the subject is ready. A restart followed by a join
			// causes it either way.
			all = []stage{atStart}
		case slices.Contains(all, atJoin) && slices.Contains(all, atWithdraw) && !req.Watched:
			// A later `served` both gives work and withdraws earlier work. If the first one, which withdraws nothing,
			// caused the request too, then giving work is the cause.
			all = append(slices.DeleteFunc(all, func(s stage) bool { return s == atJoin || s == atWithdraw }), atWork)
		}
		traffic.Requests = append(traffic.Requests, req.in(all))
	}
	slices.SortFunc(traffic.Requests, byRequest)
	return traffic
}

func byRequest(a, b seenRequest) int { return a.compare(b.request) }

// commonWith drops what only one of two runs sent, such as a read after a conflict.
func (t Traffic) commonWith(other Traffic) Traffic {
	common := t
	common.Requests = nil
	for _, ours := range t.Requests {
		if i, found := slices.BinarySearchFunc(other.Requests, ours, byRequest); found {
			theirs := other.Requests[i]
			ours.Watched, ours.Paged, ours.MayBeOld = ours.Watched && theirs.Watched, ours.Paged && theirs.Paged, ours.MayBeOld && theirs.MayBeOld
			both := slices.DeleteFunc(ours.stages(), func(s stage) bool { return !slices.Contains(theirs.stages(), s) })
			if len(both) == 0 {
				both = ours.in(append(ours.stages(), theirs.Stage)).stages()[:1]
			}
			common.Requests = append(common.Requests, ours.in(both))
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
	for i, req := range t.Requests {
		if err := req.check(s); err != nil {
			return nil, fmt.Errorf("%s: request %d: %w", path, i+1, err)
		}
	}
	for _, leader := range t.Leaders {
		if !slices.ContainsFunc(s.UnderTest(), func(p subject.Process) bool { return p.Name == leader }) {
			return nil, fmt.Errorf("%s: the subject has no process %q to lead", path, leader)
		}
	}
	slices.SortFunc(t.Requests, byRequest)
	t.Requests = slices.CompactFunc(t.Requests, func(a, b seenRequest) bool { return a.request == b.request })
	return &t, nil
}

func (req seenRequest) check(s *subject.Subject) error {
	switch unknown := slices.IndexFunc(req.stages(), func(s stage) bool { return !slices.Contains(stages(), s) }); {
	case !slices.Contains([]scope{inTenant, clusterWide, elsewhere}, req.Scope):
		return fmt.Errorf("unknown scope %q", req.Scope)
	case unknown >= 0:
		return fmt.Errorf("unknown stage %q", req.stages()[unknown])
	case !canReach(s, req.stages()):
		return fmt.Errorf("the subject's probes cannot bring about all of the stages %q", req.stages())
	case req.Process == "" || req.Resource == "":
		return fmt.Errorf("the process or the resource of %q is missing", strings.TrimSpace(req.String()))
	}
	trial := &scenario.Scenario{Name: "traffic", Steps: []scenario.Step{
		{Fault: &scenario.Fault{Name: "trial", Match: req.match(firstTenant), Hang: true}},
	}}
	return cmp.Or(trial.Validate(), s.Accepts(trial))
}

func canReach(s *subject.Subject, wanted []stage) bool {
	return (!slices.Contains(wanted, atUpdate) || s.CanBeUpdated()) && (!slices.Contains(wanted, atDamage) || s.Restores(""))
}
