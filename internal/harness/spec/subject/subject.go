// Package subject holds the description of a controller under test, and reads it from a subject file.
package subject

import (
	"context"
	"net/http"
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
	// OptionalCRDs are among CRDs too.
	OptionalCRDs []scenario.Object
	Processes    []Process
	Tenant       Tenant
	Timeouts     Timeouts `file:"timeouts" doc:"How long the harness waits."`
	Waivers      []Waiver `file:"waive" doc:"Known violations: still shown, but no failure."`
	// Exclusive runs one copy at a time, for subjects with fixed ports.
	Exclusive bool `file:"exclusive" doc:"Run one copy at a time, for fixed ports."`
	// PodHandlerURL is where requests to the fake Pods are forwarded. PodHandler, which has no form in a file, wins over it.
	PodHandlerURL string `file:"podHandler" doc:"An http URL on 127.0.0.1, usually a helper's, that answers the requests to the fake Pods. The headers Kubechurn-Namespace, Kubechurn-Pod and Kubechurn-Image say which Pod was called."`
	PodHandler    http.Handler
	Exec          []AnswerToExec `file:"exec,single" doc:"Answers to the commands that are run in Pods. The first that matches counts. Any other command prints nothing and succeeds."`

	// File is the subject file as the user named it, if there is one.
	File string
	// Dir is the absolute working directory of the processes.
	Dir string

	// previousManifests is nil if the release before had the present ones.
	previousManifests []scenario.Object
}

// AnswerToExec is what a command in a Pod prints, and how it exits.
type AnswerToExec struct {
	Match    *regexp.Regexp `file:"match,required" doc:"A regular expression in Go's syntax, looked for in the command's words joined by spaces."`
	Stdout   string         `file:"stdout,empty" doc:"What it prints. $(NAMESPACE) is the Pod's namespace, and $(POD) its name."`
	Stderr   string         `file:"stderr,empty" doc:"The same for standard error."`
	ExitCode int            `file:"exitCode,min=0,max=255" doc:"Default: 0."`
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

// UnderTest returns the processes that are not helpers.
func (s *Subject) UnderTest() []Process {
	return slices.DeleteFunc(slices.Clone(s.Processes), func(p Process) bool { return p.Helper })
}

// Process is one program of the subject.
type Process struct {
	Name    string            `file:"name,required" doc:"Names the process in faults, restarts and logs. Letters, digits, '.', '_' and '-'. It must be unique, and not all."`
	Command []string          `file:"command,required,blanks" doc:"The program and its arguments. No shell runs."`
	Env     map[string]string `file:"env,blanks" doc:"Its variables. Of yours it gets only PATH, TZ and the locale. These win over its workload's and over the following. HOME and TMPDIR are $(TMPDIR), except in a Pod. KUBECONFIG has the namespace of serviceAccount. GODEBUG starts with tracebackancestors=3, except under bench, so that a leaked goroutine can be traced to your code. With -race, GORACE starts with atexit_sleep_ms=0. With replicas, HOSTNAME is NAME-1, NAME-2 and so on; in a Pod it is the Pod's name."`
	// ServiceAccount is "namespace/name". Empty means cluster admin.
	ServiceAccount string `file:"serviceAccount" doc:"As namespace/name. Default: cluster admin."`
	// Ready is polled until it answers 2xx. Without it, the process is ready when its first watch opens.
	Ready *Endpoint `file:"ready" doc:"A URL, or none. Default: when its first watch opens. The process is ready when the URL answers 2xx, or with none at once. This replaces the workload's readiness probe. A standby that has read a Lease which another replica holds is ready whatever the URL answers."`
	// ReadyAtOnce is `ready: none`.
	ReadyAtOnce bool
	Pprof       *Endpoint `file:"pprof" doc:"The URL under which /debug/pprof/ is served."`
	Metrics     *Endpoint `file:"metrics" doc:"The URL of its metrics, as Prometheus text or OpenMetrics."`
	Helper      bool      `file:"helper" doc:"Not under test: it must stay up, and is otherwise not judged. Faults and steps on all spare it unless they name it."`

	Replicas int `file:"replicas,min=1,max=16" json:",omitempty" doc:"Copies, each with its own ports and traffic. Default: 1. A $(PORT_X) belongs to the only process that has it in ports, ready, pprof or metrics, or else to the only one that has it in command, args or env. Each replica of that process gets its own port. Another process reaches the first replica. A probe or a step reaches the one that holds a Lease, or else the first. A port that belongs to no process is the same for all. A kill fault kills only the replica whose request it hit."`

	WorkloadID string `file:"workload" json:",omitempty" doc:"A Deployment or StatefulSet among the manifests, as namespace/name. The name alone will do. It implies pod, and supplies args, env, envFrom, volumes, the account and probes. $(VAR) in its args is expanded as Kubernetes does; in your own command and args, write $$(VAR). Variables are read at each start. Secret, ConfigMap, projected and Downward API volumes follow changes at once, except through a subPath. An emptyDir is empty for each scenario, and survives restarts. The process waits up to timeouts.ready for a Secret or ConfigMap that it needs. Each replica gets a Running Pod, NAME-0 and so on. The workload is stored too, with as many replicas, but a change to it does not reach the process."`
	Container  string `file:"container" json:",omitempty" doc:"The workload's container. Default: the one that kubectl would pick. To run a sidecar or an init container, add a process with the same workload and that container. It shares the Pod's emptyDirs, but has a network of its own. An init container must exit with 0 within timeouts.ready, and is not under test."`
	// Args is nil if the file does not have the key.
	Args  []string       `file:"args,blanks,empty" json:",omitempty" doc:"Follow the command, in place of the container's."`
	Pod   bool           `file:"pod" json:",omitempty" doc:"Give it in-cluster credentials and a network of its own. Without serviceAccount, it is cluster admin. KUBECONFIG is not set, but $(KUBECONFIG) works. The names of Services resolve, and TCP to a Service or a Pod leads to the process or helper behind it. It reaches another process's $(PORT_X) on 127.0.0.1 if that is in its command, args or env. Besides its own /tmp, /run, /dev/shm and HOME, it may write to $(TMPDIR), and to an existing absolute path that this file passes it."`
	Ports map[string]int `file:"ports,min=1,max=65535" json:",omitempty" doc:"For each name X, the port of the Pod to which $(PORT_X) leads. Port 443 leads to the API server, unless this, the container or a Service says that the process listens there."`
	// StandsFor is nil if the file does not have the key.
	StandsFor map[string]string `file:"standsFor,empty,blanks" json:",omitempty" doc:"The labels of the fake Pods whose application this process stands for, or {} for all. A connection to a port of such a Pod, or through its Service, reaches the same port of this process. It implies helper and pod."`
	Previous  *Release          `file:"previous" json:",omitempty" doc:"The release before, from which an upgrade step starts. What it leaves out is as for the present one."`

	// Workload is what WorkloadID and Container name.
	Workload *Workload `json:"-"`

	// Func runs in this process in place of Command, until its context ends.
	Func func(ctx context.Context, config *rest.Config) error

	// previousPlace is nil unless the release before had manifests of its own, and this process a workload.
	previousPlace *placement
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

// Probe is a piece of work for a tenant, and how to see it done.
type Probe struct {
	Name  string            `file:"name,required" doc:"Names the probe in scenarios and reports. Letters, digits, '.', '_' and '-'. It must be unique."`
	Apply []scenario.Object `file:"apply,single,empty" doc:"The input. $(NAME) is fresh for each use. It may be empty. Objects land in the tenant's namespace unless they are cluster-scoped or name another. An object with $(VALUE) needs a metadata.name, and its name and namespace cannot hold $(VALUE). If a name holds no $(NAME), nothing is owed for earlier work once later work overwrites it, and tenants take turns. If a namespace stays deleted, its inputs elsewhere whose names hold $(NAME) are removed when served next succeeds. An input does not count as outside the tenant if the probe has poke or changed."`
	// Poke is applied again, with a new $(NONCE), until Expect holds.
	Poke []scenario.Object `file:"poke,single" doc:"Applied with a new $(NONCE) until expect holds. For a controller that reacts only to changes. Pokes pause while the subject has not retried a write of the result that a fault refused."`
	// Expect is the first expectation, and Also holds the others.
	Expect          Expectation
	Also            []Expectation `json:",omitempty"`
	GoneAfterLeave  bool
	GoneAfterDelete bool
	RestoredAfter   []scenario.Harm `file:"restoredAfter,single,lower,enum=delete|edit" json:",omitempty" doc:"The result comes back after it is deleted, or its $(VALUE) is edited. That is promised of each expected object that is not an input. edit needs $(VALUE) in a field of it other than its name."`
	Changes         []Change        `file:"changes,single" json:",omitempty" doc:"Edits that a user would make to the input, in order."`
}

// Change is an edit of a probe's input.
type Change struct {
	Name   string          `file:"name,required" doc:"Names the change in scenarios and reports. Letters, digits, '.', '_' and '-'. It must be unique in its probe."`
	Patch  scenario.Object `file:"patch,required,free" doc:"A merge patch, in which null removes a field and a list replaces the whole list. Of several inputs it edits the one with its kind and metadata.name, if it has those, and otherwise the one that has most of its fields. That input needs $(NAME) in its name."`
	Expect []Expectation   `file:"expect,single" doc:"What holds once it is carried out, in place of the probe's own expect. With this, the change is promised to be carried out, and to end as if the input had been created so. Without it, the controller may refuse it."`
}

// Expectation has one of Object, HTTP and Func set.
type Expectation struct {
	// Object is matched as a subset. Without a name, any object of its kind in the namespace may match.
	Object scenario.Object `file:"object,oneof=check,unnamed" doc:"An object with at least these fields exists. Each element of a list must match some actual element. Without metadata.name, any object of the kind in the namespace may match."`
	That   string          `file:"that" json:",omitempty" doc:"A CEL expression that must be true of object. Without metadata.name it may use objects instead: the list of all that have the fields."`
	// Changed is a dotted path in Object whose value must change.
	Changed string         `file:"changed" doc:"A dotted path in the object whose value must change. A key may hold dots, as in metadata.annotations.example.com/hash."`
	HTTP    *scenario.HTTP `file:"http,oneof=check" doc:"A URL answers as described."`
	// Func has no form in a file.
	Func func(ctx context.Context, namespace, name string) (bool, error) `json:"-"`
}

// Timeouts are all set: the loader fills in the defaults.
type Timeouts struct {
	Ready    time.Duration `file:"ready" doc:"For a process to become ready. Default: 30s."`
	Served   time.Duration `file:"served" doc:"For work to be done. Default: 90s."`
	Released time.Duration `file:"released" doc:"For a former tenant to be let go. Default: 10s."`
	Quiet    time.Duration `file:"quiet" doc:"How long fresh work must be ignored. Default: 500ms. Raise it above the resync period to catch what a resync serves."`
}

// DefaultTimeouts returns the timeouts of a subject file that sets none.
func DefaultTimeouts() Timeouts {
	return Timeouts{Ready: 30 * time.Second, Served: 90 * time.Second, Released: 10 * time.Second, Quiet: 500 * time.Millisecond}
}

// Waiver excuses the violations of one finding or one check. The other fields narrow it.
type Waiver struct {
	Finding   string         `file:"finding,lower" json:",omitempty" doc:"The ID of a finding, as a report gives it. A waiver needs this or check."`
	Check     string         `file:"check,lower" doc:"The ID of a check, such as metric-leak."`
	Probe     string         `file:"probe" json:",omitempty" doc:"Only about this probe's work."`
	Reason    string         `file:"reason,required" doc:"Why it is tolerated."`
	Process   string         `file:"process" doc:"Only in this process."`
	Scenario  string         `file:"scenario" doc:"Only in this scenario."`
	Scenarios []string       `file:"scenarios,single" json:",omitempty" doc:"Only in these scenarios. The same finding in another one fails the run."`
	Match     *regexp.Regexp `file:"match" doc:"Only where this regular expression matches the message. It is in Go's syntax."`
}

// WithoutProbes returns a copy that lacks the named probes.
func (s *Subject) WithoutProbes(names []string) *Subject {
	changed := *s
	changed.Tenant.Probes = slices.DeleteFunc(slices.Clone(s.Tenant.Probes), func(p Probe) bool { return slices.Contains(names, p.Name) })
	return &changed
}
