package result

import "slices"

// These names mark the rows with which the other rows of a benchmark are compared.
const (
	// MetricFloor is the time until a bare watcher sees a change, which no controller can beat.
	MetricFloor = "floor"
	// MetricAddFloor is the time until a bare client has also opened the watches that the subject opens for a tenant.
	MetricAddFloor = "add-floor"
	// MetricAdd is the time to take on a tenant. It is compared with MetricAddFloor.
	MetricAdd = "add"
	// OfWatch is the value of Latency.Of for both floors.
	OfWatch = "watch"
	// OfSubject is the value of Latency.Of for the controller under test. A baseline controller has its own name there.
	OfSubject = "subject"
)

// Bench is one benchmark run, in the shape in which bench.json stores it.
type Bench struct {
	Version int    `json:"version"`
	Subject string `json:"subject"`
	// Kubernetes is as in Report.
	Kubernetes string    `json:"kubernetes,omitempty"`
	Results    []Latency `json:"results"`
	Costs      []Cost    `json:"costs,omitempty"`
	Notes      []string  `json:"notes,omitempty"`
	HTTP1      bool      `json:"http1,omitempty"`
	// Comparison is the verdict against an earlier run, if there was one.
	Comparison Verdict `json:"comparison,omitempty"`
	// Error says why the run is incomplete.
	Error string `json:"error,omitempty"`
}

// FloorOf returns the floor with which a metric is compared. A run of the first release has no floor for adds.
func (b *Bench) FloorOf(metric string) string {
	if metric == MetricAdd && slices.ContainsFunc(b.Results, func(l Latency) bool { return l.Metric == MetricAddFloor }) {
		return MetricAddFloor
	}
	return MetricFloor
}

// Latency is one metric of one implementation at one number of resident tenants.
type Latency struct {
	// Metric is such as "floor", "remove", "add" or "remove-by-deletion".
	Metric  string  `json:"metric"`
	Of      string  `json:"of"`
	Tenants int     `json:"tenants"`
	Samples int     `json:"samples"`
	P50Ms   float64 `json:"p50Ms"`
	P90Ms   float64 `json:"p90Ms"`
	P99Ms   float64 `json:"p99Ms"`
	MaxMs   float64 `json:"maxMs"`
	// SamplesMs keeps every measurement, so that a later run can be tested against this one.
	SamplesMs []float64 `json:"samplesMs,omitempty"`
}

// Cost is what one implementation spends on its tenants. A zero was not measured.
type Cost struct {
	Of                   string  `json:"of"`
	Tenants              int     `json:"tenants"`
	GoroutinesPerTenant  float64 `json:"goroutinesPerTenant,omitempty"`
	DescriptorsPerTenant float64 `json:"descriptorsPerTenant,omitempty"`
	WatchesPerTenant     float64 `json:"watchesPerTenant,omitempty"`
	MemoryKBPerTenant    float64 `json:"memoryKBPerTenant,omitempty"`
	// JoinAllSeconds is the time to take on all the tenants at once.
	JoinAllSeconds float64 `json:"joinAllSeconds,omitempty"`
}
