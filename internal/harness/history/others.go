package history

// The events in this file are about the others who act beside the subject: strangers, and the Pods of its tenants.

// Stranger marks the start or the end of another controller's acts in a tenant.
type Stranger struct {
	Namespace string `json:"namespace"`
	// Does is as in the step. It is empty at the end, and "apply" for an object of the scenario's own.
	Does string `json:"does,omitempty"`
	// Objects counts those that it has made or edited.
	Objects int `json:"objects,omitempty"`
	// LetsGo means that it takes its finalizer off a deleted object.
	LetsGo bool `json:"letsGo,omitempty"`
	// KeyIn is the UID of a result to whose data it is about to add a key.
	KeyIn string `json:"keyIn,omitempty"`
}

// Intrusion is a write of the subject's that changed what belongs to another.
type Intrusion struct {
	Process string `json:"process"`
	// Tenant is the one for whose sake the object was made or edited, if any.
	Tenant   string        `json:"tenant,omitempty"`
	Resource string        `json:"resource"`
	Name     string        `json:"name"`
	What     IntrusionKind `json:"what"`
	// Controller is the kind and name of the object's controller, if that is not the subject.
	Controller string `json:"controller,omitempty"`
}

// IntrusionKind is what the subject did. Its text goes before the name of the object.
type IntrusionKind string

// What the subject may do to what is another's.
const (
	DeletedObject    IntrusionKind = "deleted"
	AdoptedObject    IntrusionKind = "adopted"
	OverwroteObject  IntrusionKind = "wrote to"
	RemovedFinalizer IntrusionKind = "took another's finalizer off"
	RemovedField     IntrusionKind = "took another's label, annotation or key off"
)

// Pods is a change in how the Pods of a tenant fare, or news of what that has done.
type Pods struct {
	Namespace string `json:"namespace"`
	// Become is as in the step. It is empty for news.
	Become string `json:"become,omitempty"`
	// Lasts means that they go on failing until the next change.
	Lasts bool `json:"lasts,omitempty"`
	// EndedForGood means that a Pod which runs to completion has failed.
	EndedForGood bool `json:"endedForGood,omitempty"`
}

// Claim is what the inputs of some work said in their status, at a time when the harness also looked at a result.
type Claim struct {
	Namespace string `json:"namespace"`
	Probe     string `json:"probe"`
	// Inputs are the resources of those inputs, and Input names one for a person.
	Inputs []string `json:"inputs"`
	Input  string   `json:"input"`
	// ReadyAs is the condition by which they all say that they are ready, if they do.
	ReadyAs string `json:"readyAs,omitempty"`
	// IsFresh means that they say so of their present generation, for which the result has never been there.
	IsFresh bool `json:"isFresh,omitempty"`
	// Resource, Want and Saw describe the result, if it is missing.
	Resource string `json:"resource,omitempty"`
	Want     string `json:"want,omitempty"`
	Saw      string `json:"saw,omitempty"`
}

// Report is what the status of an input says of its work.
type Report string

// What a status may say, each more than the one before.
const (
	ReportsNotDone Report = "not done"
	ReportsFailure Report = "failed"
	ReportsEnd     Report = "failed for good"
)
