package history

import "time"

// A piece of work is one use of a probe: the inputs that the harness writes, and the result that it then looks for.
// The events in this file say what the harness did and saw. The model works out what was owed.

// WorkID identifies a piece of work within a history. It counts from 1.
type WorkID int64

// Work is something that the harness did to a piece of work.
type Work struct {
	ID     WorkID     `json:"id"`
	Change WorkChange `json:"change"`
	// Terms goes with WorkGiven.
	Terms *Terms `json:"terms,omitempty"`
	// Namespace and UID go with damage. They name the tenant whose result is damaged, and that object.
	Namespace string `json:"namespace,omitempty"`
	UID       string `json:"uid,omitempty"`
	// OwnsInputs goes with InputsDeleted. It is false if the work had no object of its own, so that nothing was deleted.
	OwnsInputs bool `json:"ownsInputs,omitempty"`
}

// WorkChange is what the harness did to a piece of work.
type WorkChange string

// These changes are recorded before the write, so that the subject cannot react to one that the history lacks.
const (
	WorkGiven     WorkChange = "given"
	InputUpdated  WorkChange = "update"
	ResultEdited  WorkChange = "edited result"
	ResultDeleted WorkChange = "deleted result"
	// InputOverwritten means that the input no longer has this work's content, as when later work uses the same object.
	InputOverwritten WorkChange = "overwritten"
	// WorkWithdrawn means that the harness is about to delete the inputs.
	WorkWithdrawn WorkChange = "withdrawn"
)

// These changes are recorded once they are complete.
const (
	// WorkAdmitted is recorded for shared work, when the API server has accepted all its inputs.
	WorkAdmitted WorkChange = "admitted"
	// ResultInherited means that the result of earlier work with the same name was still there when this was given.
	ResultInherited WorkChange = "inherited result"
	// EditSettled means that a step has seen the work done after an edit, and the subject idle.
	EditSettled WorkChange = "edit settled"
	// InputsDeleted follows WorkWithdrawn. InputsPurged means that they went with the tenant's namespace instead.
	InputsDeleted WorkChange = "inputs deleted"
	InputsPurged  WorkChange = "inputs purged"
)

// Terms describe a piece of work, and what its probe promises.
type Terms struct {
	// Namespace is the tenant that it was given for, and Name its $(NAME).
	Namespace string `json:"namespace"`
	Probe     string `json:"probe"`
	Name      string `json:"name"`
	// Part counts the probe's expectations from 0. Each is recorded as work of its own.
	Part int `json:"part,omitempty"`
	// Resource is that of the result. It is empty if the result is a URL or a function's answer.
	Resource string `json:"resource,omitempty"`
	// Inputs counts the objects that the probe applies.
	Inputs int `json:"inputs,omitempty"`
	Shape

	GoneAfterLeave  bool `json:"goneAfterLeave,omitempty"`
	GoneAfterDelete bool `json:"goneAfterDelete,omitempty"`
	// MayBeOld means that all uses of the probe have the same result, so that earlier work can have left it.
	MayBeOld bool `json:"mayBeOld,omitempty"`
	// SharesResult means that the result is an object which other work also writes to.
	SharesResult bool `json:"sharesResult,omitempty"`
	// AfterEdit names the change whose result this is. An edit ends the work that it changes, and gives it anew.
	AfterEdit string `json:"afterEdit,omitempty"`
	// Order lists the kinds of the inputs, if they were given one at a time.
	Order string `json:"order,omitempty"`
	// NameWasTaken means that a stranger's objects were there first under the names of its results.
	NameWasTaken bool `json:"nameWasTaken,omitempty"`
	// ShowsAsChange means that the result is a change of some field, and not a content.
	ShowsAsChange bool `json:"showsAsChange,omitempty"`
}

// Shape says where a probe's inputs live, from which follows who is owed its result.
type Shape struct {
	// InTenant means that some input is in the tenant's namespace, and so ends with it.
	InTenant bool `json:"inTenant,omitempty"`
	// Outside means that all that causes the result outlives the tenant's namespace.
	Outside bool `json:"outside,omitempty"`
	// Shared means that the inputs also name no tenant, so that every member is owed a result of its own.
	Shared bool `json:"shared,omitempty"`
	// Contested means that work for one tenant overwrites an input of another's.
	Contested bool `json:"contested,omitempty"`
	// Apart means that work under one name in two tenants shares neither an input nor its result.
	Apart bool `json:"apart,omitempty"`
}

// Applied is a write that a step makes on the user's behalf: an apply, a remove or a call of a Go function.
type Applied struct {
	// Namespace is empty for a cluster-scoped object, and for a call.
	Namespace string `json:"namespace,omitempty"`
	// Varied is the number of patches in the unusual input that a vary step is about to give.
	Varied int `json:"varied,omitempty"`
}

// Expect is a step asking for results in a namespace.
type Expect struct {
	Namespace string   `json:"namespace"`
	That      Expected `json:"that"`
	// Probes narrows it to their work. Empty means all probes.
	Probes []string `json:"probes,omitempty"`
	// Fresh is the work that was given for this expectation. With OnlyFresh, no other work is asked for.
	Fresh     []WorkID `json:"fresh,omitempty"`
	OnlyFresh bool     `json:"onlyFresh,omitempty"`
	// Witness means that the namespace joined only to show that the subject is alive.
	Witness bool `json:"witness,omitempty"`
	// Within is the time that results get to appear, and For how long the expectation must then go on holding.
	Within time.Duration `json:"within,omitempty"`
	For    time.Duration `json:"for,omitempty"`
}

// Expected is what a step asks for.
type Expected string

// What steps ask for.
const (
	// ResultsDone asks for the results of a member's work.
	ResultsDone Expected = "done"
	// ResultsGone asks that a former tenant has lost the results of its own work.
	ResultsGone Expected = "gone"
	// NoCopies asks that a namespace which is no member holds no result of others' work.
	NoCopies Expected = "no copies"
	// WithdrawnGone asks again for the clean-up of the withdrawn work that Fresh lists.
	WithdrawnGone Expected = "withdrawn gone"
	// FreshIgnored asks that the fresh work stays undone.
	FreshIgnored Expected = "ignored"
)

// Sight is one look at the result of a piece of work, in one namespace. A look that would tell the model nothing new
// is not recorded.
type Sight struct {
	Work      WorkID `json:"work"`
	Namespace string `json:"namespace"`
	// Began is when the harness started to look, and Edition the number of updates that the work had had by then.
	Began   time.Duration `json:"began"`
	Edition int64         `json:"edition,omitempty"`
	// A result may be neither done nor gone, as when a URL answers with a server error.
	Done bool `json:"done,omitempty"`
	Gone bool `json:"gone,omitempty"`
	// Terminating means that the result has been deleted, and is still there. It is neither done nor gone.
	Terminating bool `json:"terminating,omitempty"`
	// Object is the result, if it is an object and there.
	Object Object `json:"object,omitzero"`
	// Field is where a result that is there falls short.
	Field string `json:"field,omitempty"`
	// OnlyStatusDiffers means that the object of the previous sight is still there, and falls short only in its status.
	OnlyStatusDiffers bool `json:"onlyStatusDiffers,omitempty"`
	// InputsGone means that something other than the harness has deleted an input. The harness looks for that when a
	// result has just gone, and while one is missing whose inputs are outside the tenant.
	InputsGone bool `json:"inputsGone,omitempty"`
	// Reports is read while a result is missing, if the inputs came one at a time or a Pod of the tenant has failed for good.
	Reports Report `json:"reports,omitempty"`
	// These are short phrases for a person. They never hold a Secret's values.
	Want     string `json:"want,omitempty"`
	WantGone string `json:"wantGone,omitempty"`
	Saw      string `json:"saw,omitempty"`
}

// Object identifies a result.
type Object struct {
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	UID       string `json:"uid"`
}
