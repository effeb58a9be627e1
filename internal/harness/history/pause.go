package history

import "time"

// Pause is a time in which the harness did not run, as after Ctrl-Z or while the machine slept. The subject's requests
// went unanswered then, and its events undelivered. It is recorded before anything else that follows it.
type Pause struct {
	// Since is on the history's clock, which stands still while some machines sleep. Length is by the wall clock then.
	Since  time.Duration `json:"since"`
	Length time.Duration `json:"length"`
}

// Pauses returns the first pause, or nil, and the length of all together.
func (h *History) Pauses() (first *Pause, total time.Duration) {
	for _, e := range h.Events {
		if e.Pause == nil {
			continue
		}
		if total += e.Pause.Length; first == nil {
			first = e.Pause
		}
	}
	return first, total
}
