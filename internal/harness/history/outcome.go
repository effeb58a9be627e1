package history

import "time"

// Outcome is the harness's last look at something other than work that it waited for.
type Outcome struct {
	Of        Awaited `json:"of"`
	Met       bool    `json:"met"`
	Namespace string  `json:"namespace,omitempty"`
	Process   string  `json:"process,omitempty"`
	Probe     string  `json:"probe,omitempty"`
	// Resource and Object say what was looked for, and Field where it fell short. Object is a name or a URL's path.
	Resource string `json:"resource,omitempty"`
	Object   string `json:"object,omitempty"`
	Field    string `json:"field,omitempty"`
	// Absent means that the object or the answer was expected not to be there.
	Absent bool `json:"absent,omitempty"`
	// HeldBy lists what holds a deletion, as "finalizer NAME", "webhook NAME" or "policy NAME".
	HeldBy []string `json:"heldBy,omitempty"`
	// KeepsInputs goes with a deletion. It means that a webhook also refused the withdrawal of the tenant's work.
	KeepsInputs bool `json:"keepsInputs,omitempty"`
	// Beside goes with the deletion of an input. It lists the kinds of the work's other inputs that were still there.
	Beside []string `json:"beside,omitempty"`
	// AtEnd means that it was waited for only after the last step.
	AtEnd bool `json:"atEnd,omitempty"`
	// Want and Saw are short phrases. They name objects and fields, and never hold a Secret's values.
	Want   string        `json:"want,omitempty"`
	Saw    string        `json:"saw,omitempty"`
	Waited time.Duration `json:"waited"`
	// Fresh, in a history of an earlier release, means that the result cannot be an old one.
	Fresh bool `json:"fresh,omitempty"`
	// Held means that the harness then watched the result stay.
	Held bool `json:"held,omitempty"`
	// Forced means that the harness then removed what was stuck, and went on.
	Forced bool `json:"forced,omitempty"`
}

// Awaited is what the harness waited for.
type Awaited string

// What the harness waits for.
const (
	// Admitted is the API server accepting the creation or the join of a namespace.
	Admitted          Awaited = "admitted"
	Deletion          Awaited = "deletion"
	ReadyAgain        Awaited = "ready-again"
	ScenarioCondition Awaited = "expectation"
	WatchesClosed     Awaited = "watches-closed"
	TrafficEnded      Awaited = "traffic-ended"
	// Idled is a time in which the harness changed nothing about a member.
	Idled Awaited = "idled"
	// Deposed is another holding a process's Lease.
	Deposed Awaited = "deposed"
	// InputDeletion is the end of an input that the harness has deleted.
	InputDeletion Awaited = "input-deletion"
	// StatusCaughtUp is the status of an input naming its present generation, once its work is done.
	StatusCaughtUp Awaited = "status-caught-up"
	// StatusRecovered is it saying Ready again, once its Pods are healthy again.
	StatusRecovered Awaited = "status-recovered"
	// RolledOut is the new Pod of a rollout becoming ready, and ReadyAtFirst a process doing so without the optional CRDs.
	RolledOut    Awaited = "rolled-out"
	ReadyAtFirst Awaited = "ready-at-first"
)

// Histories of earlier releases have these outcomes in place of Work, Expect and Sight.
const (
	WorkDone        Awaited = "work-done"
	WitnessServed   Awaited = "witness-served"
	ResultKept      Awaited = "result-kept"
	WorkIgnored     Awaited = "work-ignored"
	GoneAfterLeave  Awaited = "gone-after-leave"
	GoneAfterDelete Awaited = "gone-after-delete"
)
