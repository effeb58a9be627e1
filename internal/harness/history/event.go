// Package history is the one ordered record of a scenario, from which checks judge and reports are drawn.
// It holds facts and no rules: package model works out what they mean.
// It holds no request or response bodies, headers or query values other than selectors, so no secret enters it.
package history

import (
	"strconv"
	"strings"
	"time"
)

// Event has exactly one field set, besides At.
type Event struct {
	// At counts from the start of the scenario.
	At time.Duration `json:"at"`

	Step      *Step        `json:"step,omitempty"`
	Tenant    *Tenant      `json:"tenant,omitempty"`
	Work      *Work        `json:"work,omitempty"`
	Applied   *Applied     `json:"applied,omitempty"`
	Edit      *Edit        `json:"edit,omitempty"`
	Rest      *Rest        `json:"rest,omitempty"`
	Rewrite   *Rewrite     `json:"rewrite,omitempty"`
	Stranger  *Stranger    `json:"stranger,omitempty"`
	Intrusion *Intrusion   `json:"intrusion,omitempty"`
	Pods      *Pods        `json:"pods,omitempty"`
	Claim     *Claim       `json:"claim,omitempty"`
	Expect    *Expect      `json:"expect,omitempty"`
	Sight     *Sight       `json:"sight,omitempty"`
	Request   *Request     `json:"request,omitempty"`
	Response  *Response    `json:"response,omitempty"`
	Lease     *Lease       `json:"lease,omitempty"`
	Rival     *Rival       `json:"rival,omitempty"`
	Closed    *Closed      `json:"closed,omitempty"`
	Abandoned *Closed      `json:"abandoned,omitempty"`
	Fault     *Fault       `json:"fault,omitempty"`
	Outcome   *Outcome     `json:"outcome,omitempty"`
	Process   *ProcessNews `json:"process,omitempty"`
	Halt      *Halt        `json:"halt,omitempty"`
	Pause     *Pause       `json:"pause,omitempty"`
	// Starved is the span before it, in which the subject or the control plane mostly waited for a processor.
	Starved time.Duration `json:"starved,omitempty"`
	// Finished means that the harness has healed, settled and taken every reading.
	Finished bool `json:"finished,omitempty"`
	// Note is a remark for the report, which changes no verdict.
	Note string `json:"note,omitempty"`

	// Installing means that the harness begins to install the subject as its file describes it. See History.Start.
	Installing bool `json:"installing,omitempty"`
	// Cycled means that an outermost repeat has been through its steps once more.
	Cycled bool `json:"cycled,omitempty"`

	Sample    *Sample    `json:"sample,omitempty"`
	Memory    *Memory    `json:"memory,omitempty"`
	Dump      *Dump      `json:"dump,omitempty"`
	Metrics   *Metrics   `json:"metrics,omitempty"`
	Outside   *Outside   `json:"outside,omitempty"`
	Census    *Census    `json:"census,omitempty"`
	Leftovers *Leftovers `json:"leftovers,omitempty"`
}

// Halt says why the remaining steps were dropped, where no violation does.
type Halt struct {
	Cause HaltCause `json:"cause"`
	// Detail is the fault's name for Unfired, and otherwise a sentence.
	Detail string `json:"detail"`
}

// HaltCause is a kind of reason for dropping steps.
type HaltCause string

// Why steps are dropped.
const (
	// Unfired means that a step waited in vain for a fault to hit.
	Unfired HaltCause = "unfired"
	// Obstructed means that a step needs the subject to act while a fault keeps it from that.
	Obstructed HaltCause = "obstructed"
	// Unfit means that the subject does not do what a step is about.
	Unfit HaltCause = "unfit"
	// Impossible means that the harness could not carry a step out.
	Impossible HaltCause = "impossible"
)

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
	Created Change = "created"
	Joined  Change = "joined"
	// Leaving is recorded before the harness begins to make a member leave, or to delete it.
	Leaving  Change = "leaving"
	Left     Change = "left"
	Deleting Change = "deleting"
	Deleted  Change = "deleted"
	// Kept means that a webhook refused the deletion that Deleting announced.
	Kept Change = "kept"
	// Touched means that the harness wrote objects there, to which a subject may rightly react.
	Touched Change = "touched"
	// ReleaseDue means that a step set its own deadline for the release, Within from now.
	ReleaseDue Change = "release-due"
)

// Request is the arrival of a request at the proxy. Every Request is followed by at most one Response,
// and a watch, whatever became of it, by exactly one Closed. A watch is open from its Request to its Closed.
// Any other request that gets no Response is followed by Abandoned.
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

	// AnyVersion marks a list from version 0, whose answer may be old, and Paged one whose answer may come in pages.
	AnyVersion bool `json:"anyVersion,omitempty"`
	Paged      bool `json:"paged,omitempty"`
	DryRun     bool `json:"dryRun,omitempty"`
	// Unconditional marks an update, a patch or a delete that names no version, so that no other write can conflict with it.
	Unconditional bool `json:"unconditional,omitempty"`
}

// GroupResource is the resource as kubectl spells it, such as "deployments.apps".
func (r *Request) GroupResource() string {
	if r.Group == "" {
		return r.Resource
	}
	return r.Resource + "." + r.Group
}

// Action is such as "create secrets echo".
func (r *Request) Action() string {
	return strings.TrimSpace(r.Verb + " " + r.FullResource() + r.Path + " " + r.Name)
}

// Describe is Action with the namespace.
func (r *Request) Describe() string {
	return strings.TrimSuffix(r.Action()+" in "+r.Namespace, " in ")
}

// IsWatch reports whether the request opens a watch.
func (r *Request) IsWatch() bool { return r.Verb == "watch" }

// IsRead reports whether the request changes nothing.
func (r *Request) IsRead() bool { return r.Verb == "get" || r.Verb == "list" || r.IsWatch() }

// IsWork reports whether the request changes an object other than a Lease or an Event, which follow the clock.
// Dry runs, reviews and requests for tokens are questions.
func (r *Request) IsWork() bool {
	isQuestion := r.DryRun || r.Group == "authentication.k8s.io" || r.Group == "authorization.k8s.io" || r.Subresource == "token"
	return !r.IsRead() && r.Resource != "" && r.Resource != "events" && !r.IsForLease() && !isQuestion
}

// MayLeadToOldView is also true of a streaming list, from which client-go falls back on a list from version 0.
func (r *Request) MayLeadToOldView() bool { return r.AnyVersion || r.StreamingList }

// IsDelete reports whether the request deletes one object or several.
func (r *Request) IsDelete() bool { return r.Verb == "delete" || r.Verb == "deletecollection" }

// FullResource is GroupResource with the subresource, as a match names it.
func (r *Request) FullResource() string {
	return strings.TrimSuffix(r.GroupResource()+"/"+r.Subresource, "/")
}

// MayCreate reports whether the request can make an object, as an update or an apply also can.
func (r *Request) MayCreate() bool { return !r.IsRead() && r.Subresource == "" }

// Response is the status line that the subject was sent. A request that the subject gave up on has none,
// unless it may create and had been forwarded.
type Response struct {
	Request int64 `json:"request"`
	// Status is 0 when the connection failed in place of an answer.
	Status int `json:"status"`
	// Injected is set when a fault made this answer, or made the API server give it.
	Injected bool `json:"injected,omitempty"`
	// Lost is the API server's own status, where a fault took its answer away.
	Lost int `json:"lost,omitempty"`
	// Created names the object that the API server made for this request, even if the answer was then lost.
	Created string `json:"created,omitempty"`
	// Unchanged means that an update or a patch left its object as it was. It is not known of every such write.
	Unchanged bool `json:"unchanged,omitempty"`
	// TokenExpired goes with a 401 for a token that was rotated out.
	TokenExpired bool `json:"tokenExpired,omitempty"`
	// Refusal is the API server's own message for an unusual failure, such as 403 or 422.
	Refusal string `json:"refusal,omitempty"`
}

// WasCarriedOut reports whether the API server did what the request asked, even if its answer was then lost.
func (r *Response) WasCarriedOut() bool {
	const switchingProtocols = 101
	return r.Status/100 == 2 || r.Status == switchingProtocols || r.Lost/100 == 2 || r.Created != ""
}

// Describe is the status, or what became of it.
func (r *Response) Describe() string {
	switch {
	case r.Lost != 0:
		return "a lost " + strconv.Itoa(r.Lost)
	case r.Status == 0:
		return "no answer"
	}
	return strconv.Itoa(r.Status)
}

// Closed is the end of a watch.
type Closed struct {
	Request int64 `json:"request"`
}

// Fault is news of a fault or a gap. A name can be armed again once it has ended.
type Fault struct {
	Name  string     `json:"name"`
	Phase FaultPhase `json:"phase"`
	// These four are set when it is armed. Effect, such as "status 500", is only for display. Namespace is the match's.
	Effect       string `json:"effect,omitempty"`
	Namespace    string `json:"namespace,omitempty"`
	EndsByItself bool   `json:"endsByItself,omitempty"`
	Traits
	// Request is what was hit: a request that has no Response yet, or an open watch.
	Request int64 `json:"request,omitempty"`
}

// Traits say what an effect does to the traffic that it hits.
type Traits struct {
	// Family is one word for the effects that differ only in degree, such as "hold" for a delay and a hang.
	Family string `json:"family,omitempty"`
	// Fails means that the caller has to try again, and Holds that its request waits before it is forwarded.
	Fails bool `json:"fails,omitempty"`
	Holds bool `json:"holds,omitempty"`
	// Silences means that open watches hear nothing while it lasts, and Cuts that they end.
	Silences bool `json:"silences,omitempty"`
	Cuts     bool `json:"cuts,omitempty"`
	// MayCommit means that a write which fails has been carried out, and Kills that its caller dies.
	MayCommit bool `json:"mayCommit,omitempty"`
	Kills     bool `json:"kills,omitempty"`
	// Meddles means that the harness changes the request's object, and Rewinds that lists show the past.
	Meddles bool `json:"meddles,omitempty"`
	Rewinds bool `json:"rewinds,omitempty"`
	// Skews means that the subject's view of some resources is behind its view of others.
	Skews bool `json:"skews,omitempty"`
}

// OnWatches reports whether the effect acts on open watches.
func (t Traits) OnWatches() bool { return t.Silences || t.Cuts }

// FaultPhase is a point in a fault's life.
type FaultPhase string

// Each Armed is followed by any number of Hit and then by one Ended, whether the fault was healed or ran out.
const (
	Armed FaultPhase = "armed"
	Hit   FaultPhase = "hit"
	Ended FaultPhase = "ended"
)
