// Package subject holds the description of a controller under test, and reads it from a subject file.
package subject

import (
	"context"
	"regexp"
	"slices"
	"time"

	"k8s.io/client-go/rest"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// Subject says how to run a controller, how a namespace becomes its tenant, and how to see its work.
// Strings still hold their $(VARIABLES), except in CRDs and Manifests, where there are none.
type Subject struct {
	Name string `file:"name" doc:"Shown in reports. Default: the file's base name."`
	// CRDs and Manifests are the objects in the files that the subject file lists.
	CRDs      []scenario.Object
	Manifests []scenario.Object
	Processes []Process
	Tenant    Tenant
	Timeouts  Timeouts `file:"timeouts" doc:"How long the harness waits."`
	Waivers   []Waiver `file:"waive" doc:"Known violations: still shown, but no failure."`
	// Exclusive runs one copy at a time, for subjects with fixed ports.
	Exclusive bool `file:"exclusive" doc:"Run one copy at a time, for fixed ports."`

	// File is the subject file as the user named it, if there is one.
	File string
	// Dir is the absolute working directory of the processes.
	Dir string
}

// Helpers names the processes that are not under test.
func (s *Subject) Helpers() (names []string) {
	for _, p := range s.Processes {
		if p.Helper {
			names = append(names, p.Name)
		}
	}
	return names
}

// UnderTest returns the processes that are no helpers.
func (s *Subject) UnderTest() []Process {
	return slices.DeleteFunc(slices.Clone(s.Processes), func(p Process) bool { return p.Helper })
}

// Process is one program of the subject.
type Process struct {
	Name    string            `file:"name,required" doc:"Names the process in faults, restarts and logs."`
	Command []string          `file:"command,required,blanks" doc:"The program and its arguments. No shell runs."`
	Env     map[string]string `file:"env,blanks" doc:"Its variables. Of yours it gets only PATH, TZ and the locale."`
	// ServiceAccount is "namespace/name". Empty means cluster admin.
	ServiceAccount string `file:"serviceAccount" doc:"As namespace/name. Default: cluster admin."`
	// Ready is polled until it answers 2xx. Without it, the process is ready when its first watch opens.
	Ready *Endpoint `file:"ready" doc:"A URL, or none. Default: when its first watch opens."`
	// ReadyAtOnce is `ready: none`.
	ReadyAtOnce bool
	Pprof       *Endpoint `file:"pprof" doc:"The URL under which /debug/pprof/ is served."`
	Metrics     *Endpoint `file:"metrics" doc:"The URL of its metrics, as Prometheus text or OpenMetrics."`
	Helper      bool      `file:"helper" doc:"Not under test: it must stay up, and is otherwise not judged."`

	Replicas int `file:"replicas,min=1,max=16" json:",omitempty" doc:"Copies, each with its own ports and traffic. Default: 1."`

	WorkloadID string `file:"workload" json:",omitempty" doc:"A Deployment or StatefulSet among the manifests, as namespace/name."`
	Container  string `file:"container" json:",omitempty" doc:"The workload's container. Default: the one that kubectl would pick."`
	// Args is nil if the file does not have the key.
	Args  []string       `file:"args,blanks,empty" json:",omitempty" doc:"Follow the command, in place of the container's."`
	Pod   bool           `file:"pod" json:",omitempty" doc:"Give it in-cluster credentials and a network of its own."`
	Ports map[string]int `file:"ports,min=1,max=65535" json:",omitempty" doc:"For each name X, the port of the Pod to which $(PORT_X) leads."`
	// Workload is what WorkloadID and Container name.
	Workload *Workload `json:"-"`

	// Func runs in this process in place of Command, until its context ends.
	Func func(ctx context.Context, config *rest.Config) error
}

// Instances names the copies of the process, as a history does.
func (p Process) Instances() []string {
	if p.Replicas <= 1 {
		return []string{p.Name}
	}
	var names []string
	for replica := 1; replica <= p.Replicas; replica++ {
		names = append(names, history.InstanceName(p.Name, replica))
	}
	return names
}

// Endpoint is a URL that a process serves.
type Endpoint struct {
	URL      string `file:"url,required,short" doc:"An http or https URL."`
	Token    string `file:"token" doc:"Sent as a bearer token."`
	Insecure bool   `file:"insecure" doc:"Accept any TLS certificate."`
}

// Tenant says how a namespace joins and leaves, and what work it can be given.
type Tenant struct {
	Join Join `file:"join,required,empty" doc:"How a namespace joins. With {}, all are tenants."`
	// Leave is always filled in: where the file has none, it undoes Join.
	Leave  Leave `file:"leave" doc:"How it leaves. Default: undo join."`
	Probes []Probe
}

// Join makes a namespace a tenant.
type Join struct {
	Labels map[string]string `file:"labels,blanks" doc:"Set on the namespace."`
	Apply  []scenario.Object `file:"apply,single" doc:"Objects to apply."`
}

// Everyone reports whether every namespace is a tenant just by existing.
func (j Join) Everyone() bool { return len(j.Labels) == 0 && len(j.Apply) == 0 }

// Leave removes the labels, then deletes the objects.
type Leave struct {
	Labels []string          `file:"labels,single" doc:"Keys to remove from the namespace."`
	Delete []scenario.Object `file:"delete,single" doc:"Objects to delete, after the labels."`
}

// Probe is a piece of work for a tenant, and how to see it done.
type Probe struct {
	Name  string            `file:"name,required" doc:"Names the probe in scenarios and reports."`
	Apply []scenario.Object `file:"apply,single,empty" doc:"The input. $(NAME) is fresh for each use."`
	// Poke is applied again, with a new $(NONCE), until Expect holds.
	Poke            []scenario.Object `file:"poke,single" doc:"Applied with a new $(NONCE) until expect holds."`
	Expect          ProbeExpect       `file:"expect,required" doc:"How to see the work done."`
	GoneAfterLeave  bool
	GoneAfterDelete bool
	RestoredAfter   []scenario.Harm `file:"restoredAfter,single,lower,enum=delete|edit" json:",omitempty" doc:"The result comes back after it is deleted, or its $(VALUE) is edited."`
}

// ProbeExpect has one of Object, HTTP and Func set.
type ProbeExpect struct {
	// Object is matched as a subset. Without a name, any object of its kind in the namespace may match.
	Object scenario.Object `file:"object,oneof=check,unnamed" doc:"An object with at least these fields exists."`
	// Changed is a dotted path in Object whose value must change.
	Changed string         `file:"changed" doc:"A dotted path in the object whose value must change."`
	HTTP    *scenario.HTTP `file:"http,oneof=check" doc:"A URL answers as described."`
	// Func has no form in a file.
	Func func(ctx context.Context, namespace, name string) (bool, error) `json:"-"`
}

// Timeouts are all set: the loader fills in the defaults.
type Timeouts struct {
	Ready    time.Duration `file:"ready" doc:"For a process to become ready. Default: 30s."`
	Served   time.Duration `file:"served" doc:"For work to be done. Default: 90s."`
	Released time.Duration `file:"released" doc:"For a former tenant to be let go. Default: 10s."`
	Quiet    time.Duration `file:"quiet" doc:"How long fresh work must be ignored. Default: 500ms."`
}

// DefaultTimeouts returns the timeouts of a subject file that sets none.
func DefaultTimeouts() Timeouts {
	return Timeouts{Ready: 30 * time.Second, Served: 90 * time.Second, Released: 10 * time.Second, Quiet: 500 * time.Millisecond}
}

// Waiver excuses the violations of one finding or one check. The other fields narrow it.
type Waiver struct {
	Finding   string         `file:"finding,lower" json:",omitempty" doc:"The ID of a finding, as a report gives it."`
	Check     string         `file:"check,lower" doc:"The ID of a check, such as metric-leak."`
	Probe     string         `file:"probe" json:",omitempty" doc:"Only about this probe's work."`
	Reason    string         `file:"reason,required" doc:"Why it is tolerated."`
	Process   string         `file:"process" doc:"Only in this process."`
	Scenario  string         `file:"scenario" doc:"Only in this scenario."`
	Scenarios []string       `file:"scenarios,single" json:",omitempty" doc:"Only in these scenarios. The same finding in another one fails the run."`
	Match     *regexp.Regexp `file:"match" doc:"Only where this regular expression matches the message."`
}

// WithoutProbes returns a copy that lacks the named probes.
func (s *Subject) WithoutProbes(names []string) *Subject {
	changed := *s
	changed.Tenant.Probes = slices.DeleteFunc(slices.Clone(s.Tenant.Probes), func(p Probe) bool { return slices.Contains(names, p.Name) })
	return &changed
}
