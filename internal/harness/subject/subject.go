// Package subject holds the description of a controller under test, and reads it from a subject file.
package subject

import (
	"context"
	"regexp"
	"time"

	"k8s.io/client-go/rest"

	"github.com/kubechurn/kubechurn/internal/harness/scenario"
)

// Subject says how to run a controller, how a namespace becomes its tenant, and how to see its work.
// Strings still hold their $(VARIABLES), except in CRDs and Manifests, where there are none.
type Subject struct {
	Name string
	// CRDs and Manifests are the objects in the files that the subject file lists.
	CRDs      []scenario.Object
	Manifests []scenario.Object
	Processes []Process
	Tenant    Tenant
	Timeouts  Timeouts
	Waivers   []Waiver
	// Exclusive runs one copy at a time, for subjects with fixed ports.
	Exclusive bool

	// File is the subject file as the user named it, if there is one.
	File string
	// Dir is the absolute working directory of the processes.
	Dir string
}

// Process is one program of the subject.
type Process struct {
	Name    string
	Command []string
	Env     map[string]string
	// ServiceAccount is "namespace/name". Empty means cluster admin.
	ServiceAccount string
	// Ready is polled until it answers 2xx. Without it, the process is ready when its first watch opens.
	Ready *Endpoint
	// ReadyAtOnce is `ready: none`.
	ReadyAtOnce bool
	Pprof       *Endpoint
	Metrics     *Endpoint

	// Func runs in this process in place of Command, until its context ends.
	Func func(ctx context.Context, config *rest.Config) error
}

// Endpoint is a URL that a process serves.
type Endpoint struct {
	URL      string
	Token    string
	Insecure bool
}

// Tenant says how a namespace joins and leaves, and what work it can be given.
type Tenant struct {
	Join Join
	// Leave is always filled in: where the file has none, it undoes Join.
	Leave  Leave
	Probes []Probe
}

// Join makes a namespace a tenant.
type Join struct {
	Labels map[string]string
	Apply  []scenario.Object
}

// Everyone reports whether every namespace is a tenant just by existing.
func (j Join) Everyone() bool { return len(j.Labels) == 0 && len(j.Apply) == 0 }

// Leave removes the labels, then deletes the objects.
type Leave struct {
	Labels []string
	Delete []scenario.Object
}

// Probe is a piece of work for a tenant, and how to see it done.
type Probe struct {
	Name  string
	Apply []scenario.Object
	// Poke is applied again, with a new $(NONCE), until Expect holds.
	Poke            []scenario.Object
	Expect          ProbeExpect
	GoneAfterLeave  bool
	GoneAfterDelete bool
}

// ProbeExpect has either Object or HTTP set.
type ProbeExpect struct {
	// Object is matched as a subset. Without a name, any object of its kind in the namespace may match.
	Object scenario.Object
	// Changed is a dotted path in Object whose value must change.
	Changed string
	HTTP    *scenario.HTTP
}

// Timeouts are all set: the loader fills in the defaults.
type Timeouts struct {
	Ready    time.Duration
	Served   time.Duration
	Released time.Duration
	Quiet    time.Duration
}

// DefaultTimeouts returns the timeouts of a subject file that sets none.
func DefaultTimeouts() Timeouts {
	return Timeouts{Ready: 30 * time.Second, Served: 90 * time.Second, Released: 10 * time.Second, Quiet: 500 * time.Millisecond}
}

// Waiver excuses violations of one check. Process, Scenario and Match narrow it.
type Waiver struct {
	Check    string
	Reason   string
	Process  string
	Scenario string
	Match    *regexp.Regexp
}
