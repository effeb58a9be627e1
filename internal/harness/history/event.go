// Package history is the one ordered record of a scenario, from which checks judge and reports are drawn.
// It holds no request or response bodies, headers or query values other than selectors, so no secret enters it.
package history

import "time"

// Event has exactly one field set, besides At.
type Event struct {
	// At counts from the start of the scenario.
	At time.Duration `json:"at"`

	Step     *Step        `json:"step,omitempty"`
	Tenant   *Tenant      `json:"tenant,omitempty"`
	Request  *Request     `json:"request,omitempty"`
	Response *Response    `json:"response,omitempty"`
	Closed   *Closed      `json:"closed,omitempty"`
	Fault    *Fault       `json:"fault,omitempty"`
	Outcome  *Outcome     `json:"outcome,omitempty"`
	Sample   *Sample      `json:"sample,omitempty"`
	Metrics  *Metrics     `json:"metrics,omitempty"`
	Process  *ProcessNews `json:"process,omitempty"`
	Census   *Census      `json:"census,omitempty"`
}

// Step marks the start of a step.
type Step struct {
	// Number counts executed steps from 1. The harness's own final settling is the last one.
	Number int    `json:"number"`
	Line   int    `json:"line,omitempty"`
	Text   string `json:"text"`
}

// Tenant is something that the harness did to a namespace.
type Tenant struct {
	Namespace string `json:"namespace"`
	Change    Change `json:"change"`
	// Within goes with ReleaseDue.
	Within time.Duration `json:"within,omitempty"`
}

// Change is what the harness did to a namespace.
type Change string

// The changes to a namespace. Joined is recorded before the join is sent and Left after the leave is complete,
// so that a membership in the history covers all the time in which the subject may see one.
const (
	Created  Change = "created"
	Joined   Change = "joined"
	Left     Change = "left"
	Deleting Change = "deleting"
	Deleted  Change = "deleted"
	// Touched means that the harness wrote objects there, to which a subject may rightly react.
	Touched Change = "touched"
	// ReleaseDue means that a step set its own deadline for the release, Within from now.
	ReleaseDue Change = "release-due"
)

// Request is the arrival of a request at the proxy. Every Request is followed by at most one Response,
// and a watch, whatever became of it, by exactly one Closed. A watch is open from its Request to its Closed.
type Request struct {
	// ID is unique within the history, from 1.
	ID      int64  `json:"id"`
	Process string `json:"process"`
	// Verb is the Kubernetes verb: get, list, watch, create, update, patch, delete or deletecollection.
	Verb          string `json:"verb"`
	StreamingList bool   `json:"streamingList,omitempty"`
	Group         string `json:"group,omitempty"`
	Version       string `json:"version,omitempty"`
	// Resource is empty for discovery and other paths outside the resource API, which have Path set.
	Resource    string `json:"resource,omitempty"`
	Subresource string `json:"subresource,omitempty"`
	// Namespace is empty for cluster-wide requests, which include those for a Namespace object.
	Namespace string `json:"namespace,omitempty"`
	// Name of a create comes from its body, and is empty under generateName.
	Name string `json:"name,omitempty"`
	// Selector joins the label and field selectors.
	Selector string `json:"selector,omitempty"`
	Path     string `json:"path,omitempty"`
}

// GroupResource is the resource as kubectl spells it, such as "deployments.apps".
func (r *Request) GroupResource() string {
	if r.Group == "" {
		return r.Resource
	}
	return r.Resource + "." + r.Group
}

// IsWatch reports whether the request opens a watch.
func (r *Request) IsWatch() bool { return r.Verb == "watch" }

// IsRead reports whether the request changes nothing.
func (r *Request) IsRead() bool { return r.Verb == "get" || r.Verb == "list" || r.IsWatch() }

// MayCreate reports whether the request can make an object, as an update or an apply also can.
func (r *Request) MayCreate() bool { return !r.IsRead() && r.Subresource == "" }

// Response is the status line that the subject was sent. A request that the subject gave up on has none,
// unless it may create and had been forwarded.
type Response struct {
	Request int64 `json:"request"`
	// Status is 0 when the connection failed in place of an answer.
	Status int `json:"status"`
	// Injected is set when a fault made this answer.
	Injected bool `json:"injected,omitempty"`
	// Created names the object that the API server made for this request, even if the answer was then lost.
	Created string `json:"created,omitempty"`
	// Refusal is the API server's own message for a 403.
	Refusal string `json:"refusal,omitempty"`
}

// Closed is the end of a watch.
type Closed struct {
	Request int64 `json:"request"`
}

// Fault is news of a fault or a gap. A name can be armed again once it has ended.
type Fault struct {
	Name  string     `json:"name"`
	Phase FaultPhase `json:"phase"`
	// Effect, such as "status 500" or "gap", and Namespace, which is the match's, are set when it is armed.
	Effect    string `json:"effect,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	// Request is what was hit: a request that has no Response yet, or an open watch.
	Request int64 `json:"request,omitempty"`
}

// FaultPhase is a point in a fault's life.
type FaultPhase string

// Each Armed is followed by any number of Hit and then by one Ended, whether the fault was healed or ran out.
const (
	Armed FaultPhase = "armed"
	Hit   FaultPhase = "hit"
	Ended FaultPhase = "ended"
)

// Outcome is the harness's last look at something that it waited for.
type Outcome struct {
	Of        Awaited `json:"of"`
	Met       bool    `json:"met"`
	Namespace string  `json:"namespace,omitempty"`
	Process   string  `json:"process,omitempty"`
	Probe     string  `json:"probe,omitempty"`
	// Want and Saw are short phrases. They name objects and fields, and never hold a Secret's values.
	Want   string        `json:"want,omitempty"`
	Saw    string        `json:"saw,omitempty"`
	Waited time.Duration `json:"waited"`
}

// Awaited is what the harness waited for.
type Awaited string

// What the harness waits for.
const (
	WorkDone          Awaited = "work-done"
	WorkIgnored       Awaited = "work-ignored"
	GoneAfterLeave    Awaited = "gone-after-leave"
	GoneAfterDelete   Awaited = "gone-after-delete"
	Deletion          Awaited = "deletion"
	ReadyAgain        Awaited = "ready-again"
	ScenarioCondition Awaited = "expectation"
)

// Sample counts a process's goroutines and descriptors. A nil list was not measured.
type Sample struct {
	Process string `json:"process"`
	// Step is the step after which it was taken. A later sample of the same step replaces an earlier one.
	Step int `json:"step,omitempty"`
	// Load says how much the subject had been asked to hold. Only samples under equal load are compared.
	Load Load `json:"load"`
	// Settled means that the harness gave any growth its full time to drain before it took this sample.
	Settled     bool         `json:"settled,omitempty"`
	Goroutines  []Goroutines `json:"goroutines,omitempty"`
	Descriptors []Descriptor `json:"descriptors,omitempty"`
}

// Load is what a correct subject's resource use may depend on.
type Load struct {
	Members int `json:"members"`
	Objects int `json:"objects"`
	Faults  int `json:"faults"`
}

// Goroutines counts those that have one stack.
type Goroutines struct {
	// Stack indexes History.Stacks.
	Stack int `json:"stack"`
	Count int `json:"count"`
}

// Stack is a goroutine's call stack, innermost frame first.
type Stack struct {
	Frames    []Frame `json:"frames"`
	CreatedBy Frame   `json:"createdBy"`
}

// Frame is a place in the subject's code.
type Frame struct {
	Function string `json:"function"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
}

// Descriptor counts open descriptors of one kind and target.
type Descriptor struct {
	// Kind is such as "file", "pipe", "tcp socket" or "tcp listener".
	Kind   string `json:"kind"`
	Target string `json:"target,omitempty"`
	Count  int    `json:"count"`
}

// Metrics lists the series of a process that name one of the scenario's namespaces.
type Metrics struct {
	Process string `json:"process"`
	// Series maps a namespace to series such as `reconciles_total{namespace="team-a"}`.
	Series map[string][]string `json:"series,omitempty"`
}

// ProcessNews is something that happened to a process of the subject.
type ProcessNews struct {
	Name string      `json:"name"`
	What ProcessFact `json:"what"`
	// Detail is an exit status or a headline from the log, and Excerpt the log lines that go with it.
	Detail  string   `json:"detail,omitempty"`
	Excerpt []string `json:"excerpt,omitempty"`
}

// ProcessFact is what happened to a process.
type ProcessFact string

// What happens to a process.
const (
	Started ProcessFact = "started"
	Ready   ProcessFact = "ready"
	// Killed and Stopping are the harness's own doing. Exited is not.
	Killed   ProcessFact = "killed"
	Stopping ProcessFact = "stopping"
	Exited   ProcessFact = "exited"
	Panicked ProcessFact = "panicked"
	Raced    ProcessFact = "raced"
	// LeftBehind is goleak's finding about an in-process subject.
	LeftBehind ProcessFact = "left-behind"
)

// Census counts the objects that the subject keeps for one tenant, by resource.
type Census struct {
	Namespace string         `json:"namespace"`
	Counts    map[string]int `json:"counts"`
	// FaultFree holds the counts on which runs without faults agreed.
	FaultFree map[string]int `json:"faultFree"`
}
