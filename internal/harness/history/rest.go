package history

// Rest marks the start or the end of a rest: a time in which all work is finished and no input changes, while something
// happens that should change no result.
type Rest struct {
	// Despite is what happens. It is empty at the end.
	Despite Disturbance `json:"despite,omitempty"`
}

// Disturbance is something that makes a subject look at finished work again.
type Disturbance string

// The disturbances.
const (
	Restart Disturbance = "restart"
	Relist  Disturbance = "relist"
	// Upgrade is the one disturbance that may change results.
	Upgrade Disturbance = "upgrade"
	// Touch is an edit that gives the inputs a new resourceVersion, and changes nothing else.
	Touch Disturbance = "touch"
)

// Rewrite is a write during a rest that changed or deleted a finished result, other than in its status.
type Rewrite struct {
	Process   string `json:"process"`
	Resource  string `json:"resource"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	// Role is the name with $(NAME) in place of the work's.
	Role string `json:"role,omitempty"`
	// Fields lists the paths that changed. It is empty for a delete.
	Fields []string `json:"fields,omitempty"`
	// NotesVersion means that the write stored the resourceVersion which a touch gave an input.
	NotesVersion bool `json:"notesVersion,omitempty"`
}
