package scenario

import (
	"fmt"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile"
)

// AllProcesses stands for every process under test.
const AllProcesses = "all"

// Stop ends a process until a later step starts it.
type Stop struct {
	Process  string `file:"process,required,short" doc:"A process, or all."`
	Graceful bool   `file:"graceful" doc:"Send SIGTERM first, as a kubelet does. The process gets timeouts.released to exit."`
}

// Depose cuts a leader off from its Lease until another holds it, and then runs Steps.
type Depose struct {
	Process string    `file:"process,required,short" doc:"A process, or all."`
	To      Successor `file:"to,lower,enum=replica|rival" doc:"Default: a replica if there is one, and otherwise a rival. A replica must take the Lease within its duration plus timeouts.served. The rival is the harness. It waits until the Lease has run out or its holder has exited, renews it during the steps, and then gives it up."`
	Steps   []Step    `file:"steps" doc:"What happens while the other holds the Lease."`
}

// Successor is who gets a deposed leader's Lease.
type Successor string

// The successors. The rival is the harness, which gives the Lease up when the steps have run.
const (
	Replica Successor = "replica"
	Rival   Successor = "rival"
)

// Rewind runs Steps, and then restarts a process onto the cluster as it was just before the first delete that they caused.
type Rewind struct {
	Process  string `file:"process,required" doc:"A process, or all."`
	Resource string `file:"resource,lower" doc:"Only the view of this resource is old. Such as pods or deployments.apps. Unless the steps withdraw, leave, delete or remove something, the view is then from before them."`
	Each     Sweep  `file:"each,lower,enum=watch|input" doc:"Run the scenario once for each resource that the subject watches, or for each of those that a probe, a join or a leave writes, with that as resource."`
	Steps    []Step `file:"steps,required" doc:"Something goes and comes back, or changes. The old view is from just before the process's first delete in these steps. If it deleted nothing, the view is from before its first write to an object that was being deleted, or else from after the first step."`
}

// Rotate gives a Pod a new token, and lets the old one expire after Overlap.
type Rotate struct {
	Process string        `file:"process,required,short" doc:"A process, or all."`
	Overlap time.Duration `file:"overlap" doc:"How long both are good. Default: 65s. The official clients read the token's file only once a minute."`
}

// DefaultOverlap outlasts the minute for which the official clients keep a token before they read its file again.
const DefaultOverlap = 65 * time.Second

func onProcess(key string, process *string, a action) definition {
	d := definition{text: key + " " + *process, action: a, check: func(c *stepChecker) { c.fixedName(process) }}
	if *process != AllProcesses {
		d.needs.Process = *process
	}
	return d
}

func (s *Stop) definition() definition {
	d := onProcess("stop", &s.Process, calls(Actor.Stop, s))
	if s.Graceful {
		d.text += " (graceful)"
	}
	d.simulate = func(r *simulation, _ cycle) error {
		r.stopped[s.Process] = true
		return nil
	}
	return d
}

func (w *Rewind) definition() definition {
	def := onProcess("rewind", &w.Process, calls(Actor.Rewind, w)).around(w.Steps)
	if w.Resource != "" {
		def.text += " (" + w.Resource + ")"
	}
	def.check = func(c *stepChecker) {
		c.fixedName(&w.Process)
		c.report(&w.Resource, checkResource(w.Resource))
		c.lowerCase(string(w.Each))
		c.refuseIf(w.Each != "" && w.Resource != "", &w.Each, "a rewind has each or a resource, not both")
	}
	return def
}

func (d *Depose) definition() definition {
	def := onProcess("depose", &d.Process, calls(Actor.Depose, d)).around(d.Steps)
	def.check = func(c *stepChecker) {
		c.fixedName(&d.Process)
		c.lowerCase(string(d.To))
	}
	return def
}

func (r *simulation) checkStopped(process string) error {
	if r.stopped[process] || r.stopped[AllProcesses] || process == AllProcesses && len(r.stopped) > 0 {
		return nil
	}
	return fmt.Errorf("%s cannot be started: no earlier step stops it", yamlfile.Quote(process))
}
