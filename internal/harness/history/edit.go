package history

// Edit is one of a probe's changes, or its undoing, just before the harness writes it to the input of some work.
type Edit struct {
	Namespace string `json:"namespace"`
	Probe     string `json:"probe"`
	// Name is the change's name in the subject file.
	Name string `json:"name"`
	Undo bool   `json:"undo,omitempty"`
	// Promised means that the subject file says that the subject carries it out.
	Promised bool `json:"promised,omitempty"`
	// Overtakes means that nothing has waited for the edit before it, which the subject may therefore never see.
	Overtakes bool `json:"overtakes,omitempty"`
}

// Describe is such as "the change grow of probe cluster".
func (e *Edit) Describe() string {
	text := "the change " + e.Name + " of probe " + e.Probe
	if e.Undo {
		return "the undoing of " + text
	}
	return text
}
