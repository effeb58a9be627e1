package history

import "time"

// History is a finished record.
type History struct {
	Limits Limits  `json:"limits"`
	Events []Event `json:"events"`
	Stacks []Stack `json:"stacks,omitempty"`
	// End is when the harness stopped judging. Later events belong to the teardown.
	End time.Duration `json:"end"`
	// FaultFreeWatches is the most identical watches that the subject held for one tenant without faults, by WatchShape.
	FaultFreeWatches map[string]int `json:"faultFreeWatches,omitempty"`
}

// Limits are the subject's timeouts that checks depend on.
type Limits struct {
	Served   time.Duration `json:"served"`
	Released time.Duration `json:"released"`
}
