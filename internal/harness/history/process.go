package history

// ProcessNews is something that happened to a process of the subject.
type ProcessNews struct {
	Name string      `json:"name"`
	What ProcessFact `json:"what"`
	// Detail is an exit status or a headline from the log, and Excerpt the log lines that go with it.
	Detail  string   `json:"detail,omitempty"`
	Excerpt []string `json:"excerpt,omitempty"`
	// Exception is the type of a panic, or of the uncaught exception before an exit. Frame is the function that raised it
	// or, in a race, the one that wrote. Both are read from the log before secrets are masked.
	Exception string `json:"exception,omitempty"`
	Frame     string `json:"frame,omitempty"`
	// Fatal marks a panic that ends the process, as opposed to one that a library recovered from.
	Fatal bool `json:"fatal,omitempty"`
	// FailedProbe goes with Exited if the process was killed for failing its "liveness" or "startup" probe. Detail then
	// says how it failed.
	FailedProbe string `json:"failedProbe,omitempty"`
	// Excuse goes with Exited, if a correct controller may exit at that point. The process is then started again.
	Excuse string `json:"excuse,omitempty"`
	// DetectsRaces goes with Started, and means that the process would tell of a data race.
	DetectsRaces bool `json:"detectsRaces,omitempty"`
}

// Restart tells of an exit that has an excuse.
func (p *ProcessNews) Restart() string {
	return p.Name + " exited (" + p.Detail + ") and was started again, as a kubelet would start it: " + p.Excuse
}

// ProcessFact is what happened to a process.
type ProcessFact string

// What happens to a process.
const (
	Started ProcessFact = "started"
	Ready   ProcessFact = "ready"
	// Killed, Terminated and Stopping are the harness's own doing. Exited is not. Only Stopping is for good.
	Killed     ProcessFact = "killed"
	Terminated ProcessFact = "terminated"
	Stopping   ProcessFact = "stopping"
	// Replaced follows Terminated, if an instance of another name has taken its place.
	Replaced ProcessFact = "replaced"
	Exited   ProcessFact = "exited"
	Panicked ProcessFact = "panicked"
	Raced    ProcessFact = "raced"
)

// EndsLife reports whether the process is gone and will be started again.
func (p *ProcessNews) EndsLife() bool {
	return p.What == Killed || p.What == Terminated || p.Excuse != ""
}
