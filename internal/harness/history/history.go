package history

import (
	"slices"
	"time"
)

// History is a finished record. With the waivers, it is all that a verdict depends on.
type History struct {
	// Scenario is the name by which a waiver may be narrowed.
	Scenario string `json:"scenario,omitempty"`
	// Generic marks a scenario that was written for no subject in particular, and so may not fit this one.
	Generic bool `json:"generic,omitempty"`
	// Start says how the subject was installed at first, if not as its file describes it.
	Start Start `json:"start,omitempty"`
	// Helpers are the processes that are not under test.
	Helpers []string `json:"helpers,omitempty"`
	Limits  Limits   `json:"limits"`
	Events  []Event  `json:"events"`
	Stacks  []Stack  `json:"stacks,omitempty"`
	// LogTimes has, by instance, the time of each line of its log. The text is kept apart, since it may hold anything.
	LogTimes map[string][]time.Duration `json:"logTimes,omitempty"`
	// End is when the harness stopped judging. Later events belong to the teardown.
	End time.Duration `json:"end"`
	Baseline
}

// Start is a state of the subject's installation from which a step leads to the usual one.
type Start string

// How a scenario can start.
const (
	PreviousRelease Start = "previous release"
	NoOptionalCRDs  Start = "no optional CRDs"
)

// Limits are the subject's timeouts.
type Limits struct {
	Ready    time.Duration `json:"ready,omitempty"`
	Served   time.Duration `json:"served"`
	Released time.Duration `json:"released"`
	Quiet    time.Duration `json:"quiet,omitempty"`
}

// Baseline is what other runs showed of the subject.
type Baseline struct {
	// FaultFreeWatches is the most identical watches that it held for one tenant, by WatchShape.
	FaultFreeWatches map[string]int `json:"faultFreeWatches,omitempty"`
	// FaultFreeSeries counts each process's metric series while it served a tenant.
	FaultFreeSeries map[string]int `json:"faultFreeSeries,omitempty"`
	// FaultFreeStates has an entry for each run of this scenario without its faults.
	FaultFreeStates []EndState `json:"faultFreeStates,omitempty"`
	// FaultFreeContents has the same runs' contents, by namespace.
	FaultFreeContents []map[string]Contents `json:"faultFreeContents,omitempty"`
	// CreatedSo means that those runs made no edits, and created each input as the edits leave it.
	CreatedSo bool `json:"createdSo,omitempty"`
	// VaryingFields are known from other runs to differ by themselves, which a single baseline run cannot show.
	VaryingFields []string `json:"varyingFields,omitempty"`
	// RewritesAtRest are those that it made while it was left alone. It is nil if no run has looked for them.
	RewritesAtRest []Rewrite `json:"rewritesAtRest,omitzero"`
	// FaultFreeWaits is the mean time that each tenant's work took while no other tenant was in trouble.
	FaultFreeWaits map[string]time.Duration `json:"faultFreeWaits,omitempty"`
	// FirstDumps are from the preflight, or from this scenario cut to its first cycles. In a longer run, ShorterDumps are
	// from the scenario as it is written.
	FirstDumps   map[string]DumpSummary `json:"firstDumps,omitempty"`
	ShorterDumps map[string]DumpSummary `json:"shorterDumps,omitempty"`
}

// EndState counts the objects that the subject keeps, by namespace and resource.
type EndState map[string]map[string]int

// IsHelper reports whether the process is not under test.
func (h *History) IsHelper(process string) bool {
	return slices.Contains(h.Helpers, ProcessOf(process))
}

// EndState returns what the run's census found. It is empty if none was taken.
func (h *History) EndState() EndState {
	state := EndState{}
	for _, e := range h.Events {
		if e.Census != nil {
			state[e.Census.Namespace] = e.Census.Counts
		}
	}
	return state
}

// Edits returns those that the harness made, in order.
func (h *History) Edits() (edits []*Edit) {
	for _, e := range h.Events {
		if e.Edit != nil {
			edits = append(edits, e.Edit)
		}
	}
	return edits
}

// EndContents is like EndState.
func (h *History) EndContents() map[string]Contents {
	contents := map[string]Contents{}
	for _, e := range h.Events {
		if e.Census != nil {
			contents[e.Census.Namespace] = e.Census.Contents
		}
	}
	return contents
}

// Dumps sums up each process's dump. Of replicas it takes the most of each origin, since any of them may lead.
func (h *History) Dumps() map[string]DumpSummary {
	dumps := map[string]DumpSummary{}
	for _, e := range h.Events {
		if d := e.Dump; d != nil && d.Unread == nil {
			process := ProcessOf(d.Process)
			origins := h.Origins(d)
			for origin, count := range dumps[process].Origins {
				origins[origin] = max(origins[origin], count)
			}
			dumps[process] = DumpSummary{max(d.Cycles, dumps[process].Cycles), d.Load, origins}
		}
	}
	return dumps
}

// Origins counts the goroutines of a dump by Stack.Origin.
func (h *History) Origins(d *Dump) map[string]int {
	origins := map[string]int{}
	for _, g := range d.Goroutines {
		origins[h.Stacks[g.Stack].Origin()] += g.Count
	}
	return origins
}

// DropEndStates leaves nothing to compare the end state with.
func (b *Baseline) DropEndStates() { b.FaultFreeStates, b.FaultFreeContents = nil, nil }
