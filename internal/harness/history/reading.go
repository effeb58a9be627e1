package history

import "strings"

// MinSamples is the shortest series in which growth with cycles can be told from a warm-up.
const MinSamples = 5

// LongRun is the number of cycles after which growth is no longer taken for a cache or a pool that is still filling.
const LongRun = 48

// Sample counts a process's goroutines, descriptors and threads. What is zero was not measured.
type Sample struct {
	Process string `json:"process"`
	// Step is the step after which it was taken. A later sample of the same step replaces an earlier one.
	Step int `json:"step,omitempty"`
	// Load says how much the subject had been asked to hold. Only samples under equal load are compared.
	Load Load `json:"load"`
	// Settled means that the harness gave any growth its full time to drain before it took this sample.
	Settled     bool         `json:"settled,omitempty"`
	Goroutines  []Goroutines `json:"goroutines,omitempty"`
	Descriptors []Descriptor `json:"descriptors,omitempty"`
	Threads     int          `json:"threads,omitempty"`
	// Unread says why a count is missing.
	Unread map[Gauge]*Unread `json:"unread,omitempty"`
	// Frozen means that a signal has stopped the process.
	Frozen bool `json:"frozen,omitempty"`
}

// Gauge is one of the things that a sample counts.
type Gauge string

// The gauges.
const (
	GoroutineGauge  Gauge = "goroutines"
	DescriptorGauge Gauge = "descriptors"
	ThreadGauge     Gauge = "threads"
)

// Unread says why a collector has nothing to show.
type Unread struct {
	Cause UnreadCause `json:"cause"`
	Why   string      `json:"why"`
}

// UnreadCause tells evidence that nobody promised from evidence that should have been there.
type UnreadCause string

// Why a reading is missing.
const (
	// NotOffered means that the subject file or the platform has no way to it.
	NotOffered UnreadCause = "not-offered"
	// Failed means that a URL in the subject file did not give it, and Foreign that another program answers there.
	Failed  UnreadCause = "failed"
	Foreign UnreadCause = "foreign"
	// Inapplicable means that this kind of program has no such thing, and Deferred that a Dump stands in for it.
	Inapplicable UnreadCause = "inapplicable"
	Deferred     UnreadCause = "deferred"
)

// Memory is a process's memory at the end of a cycle.
type Memory struct {
	Process string `json:"process"`
	// Cycle counts from 1 to Cycles, in one repeat.
	Cycle  int        `json:"cycle"`
	Cycles int        `json:"cycles"`
	Load   Load       `json:"load"`
	Kind   MemoryKind `json:"kind,omitempty"`
	Bytes  int64      `json:"bytes,omitempty"`
	// Stored is the size, as JSON, of the watched objects that were made in the scenario and still exist.
	Stored int64   `json:"stored,omitempty"`
	Unread *Unread `json:"unread,omitempty"`
}

// MemoryKind is what was measured.
type MemoryKind string

// The kinds of memory.
const (
	LiveHeap MemoryKind = "live heap"
	Resident MemoryKind = "resident memory"
	// ResidentWithGarbage is that of a runtime which collects only once its heap has grown by about as much as is live.
	ResidentWithGarbage MemoryKind = "resident memory with garbage"
)

// Dump is the goroutines of a Go program without pprof, which ends by giving them.
type Dump struct {
	Process    string       `json:"process"`
	Cycles     int          `json:"cycles,omitempty"`
	Load       Load         `json:"load"`
	Goroutines []Goroutines `json:"goroutines,omitempty"`
	Unread     *Unread      `json:"unread,omitempty"`
}

// DumpSummary is what another run keeps of a Dump.
type DumpSummary struct {
	Cycles int  `json:"cycles,omitempty"`
	Load   Load `json:"load"`
	// Origins counts goroutines by Stack.Origin.
	Origins map[string]int `json:"origins"`
}

// Leftovers are the goroutines that goleak finds an in-process subject to have started and not ended.
type Leftovers struct {
	Process string `json:"process"`
	// Stopped means that its function has been told to return.
	Stopped    bool         `json:"stopped,omitempty"`
	Goroutines []Goroutines `json:"goroutines,omitempty"`
}

// Load is what a correct subject's resource use may depend on.
type Load struct {
	Members int `json:"members"`
	Objects int `json:"objects"`
	Faults  int `json:"faults"`
}

// Goroutines counts those that have one stack.
type Goroutines struct {
	// Stack indexes History.Stacks.
	Stack int `json:"stack"`
	Count int `json:"count"`
}

// Stack is a goroutine's call stack, innermost frame first.
type Stack struct {
	Frames    []Frame `json:"frames"`
	CreatedBy Frame   `json:"createdBy"`
	// Own is the place in the subject's own module that is most to blame for it, if there is one.
	Own Frame `json:"own,omitzero"`
}

// Frame is a place in the subject's code.
type Frame struct {
	Function string `json:"function"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
}

// Descriptor counts open descriptors of one kind and target.
type Descriptor struct {
	// Kind is such as "file", "pipe", "tcp socket" or "tcp listener".
	Kind   string `json:"kind"`
	Target string `json:"target,omitempty"`
	Count  int    `json:"count"`
}

// Metrics lists the series of a process that name one of the scenario's namespaces.
type Metrics struct {
	Process string `json:"process"`
	// Series maps a namespace to series such as `reconciles_total{namespace="team-a"}`.
	Series map[string][]string `json:"series,omitempty"`
	// Total counts all the series at URL.
	Total  int     `json:"total,omitempty"`
	URL    string  `json:"url,omitempty"`
	Unread *Unread `json:"unread,omitempty"`
}

// Contents describes objects, and is saved without their values. A field is a resource and a path, such as "secrets .data.key".
type Contents struct {
	// Fields holds a digest of each field's values, which means something only within one process of the harness.
	Fields map[string]string `json:"fields,omitempty"`
	// Lives is keyed by a resource and a name, such as "secrets $(NAME)-echo".
	Lives map[string]Life `json:"lives,omitempty"`
	// Commands is keyed by a digest of the command and of its Pod's role.
	Commands map[string]Command `json:"commands,omitempty"`
	// Stamps holds the fields whose value is a time.
	Stamps map[string]bool `json:"stamps,omitempty"`
	// Troubles holds the conditions of inputs that tell of a failure, spelt as fields.
	Troubles map[string]bool `json:"troubles,omitempty"`
	// Edited holds the digests of the objects that another made and that the subject may write to, by resource and name.
	Edited map[string]map[string]string `json:"edited,omitempty"`
	// Objects and EditedObjects decide nothing, and are never saved. They let a violation name an object and show its values.
	Objects       []ObjectContents `json:"-"`
	EditedObjects []ObjectContents `json:"-"`
}

// FieldsUnlike returns the fields that both have, with other values.
func (c Contents) FieldsUnlike(other Contents) (fields []string) {
	collect := func(ours, theirs map[string]string) {
		for field, digest := range ours {
			// Where the counts differ all fields do, which says nothing about any of them.
			if resource, _, _ := strings.Cut(field, " "); theirs[field] != "" && theirs[field] != digest && c.count(resource) == other.count(resource) {
				fields = append(fields, field)
			}
		}
	}
	collect(c.Fields, other.Fields)
	for object, ours := range c.Edited {
		collect(ours, other.Edited[object])
	}
	return fields
}

func (c Contents) count(resource string) (n int) {
	for _, o := range c.Objects {
		if o.Resource == resource {
			n++
		}
	}
	return n
}

// Command is one that the subject ran in Pods.
type Command struct {
	// Role is their name, with $(NAME) in place of the work's. Pods counts them.
	Role string `json:"role"`
	Pods int    `json:"pods"`
	// Line is never saved, since it may hold a password.
	Line string `json:"-"`
}

// ObjectContents is one object of an end state.
type ObjectContents struct {
	Resource, Name string
	// Role is the name with $(NAME) in place of the work's, and so is the same in every run.
	Role string
	// Fields has the same keys as Contents.Fields.
	Fields map[string]FieldValue
}

// FieldValue is what one object holds in a field. A field within a list holds the values of all its elements.
type FieldValue struct {
	Digest uint64
	// Values is empty for what a Secret holds.
	Values  []string
	IsStamp bool
}

// IsOfStatus reports whether a field of Contents is within a status.
func IsOfStatus(field string) bool { return strings.Contains(field, " .status.") }

// Life counts how often the subject made and deleted one object.
type Life struct {
	Creates int `json:"creates,omitempty"`
	Deletes int `json:"deletes,omitempty"`
}

// Outside is the objects that the subject has made outside the scenario's namespaces, at the end of a cycle.
type Outside struct {
	// Cycle counts from 1 to Cycles, in one repeat.
	Cycle  int           `json:"cycle"`
	Cycles int           `json:"cycles"`
	Load   Load          `json:"load"`
	Kinds  []OutsideKind `json:"kinds,omitempty"`
}

// OutsideKind is those of one resource that one process made.
type OutsideKind struct {
	Process  string `json:"process"`
	Resource string `json:"resource"`
	Count    int    `json:"count"`
	// Oldest names a few of them.
	Oldest []string `json:"oldest,omitempty"`
}

// Census counts the objects that the subject keeps for one tenant, by resource. Without a namespace, it counts those
// outside all of the scenario's.
type Census struct {
	Namespace string         `json:"namespace"`
	Counts    map[string]int `json:"counts"`
	Contents
	// FaultFree is only in histories of the first release, and holds the counts on which runs without faults agreed.
	FaultFree map[string]int `json:"faultFree,omitzero"`
}
