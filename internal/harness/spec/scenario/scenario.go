// Package scenario holds a scenario as plain data, and reads, validates and prints it.
package scenario

import "time"

// Scenario is a named list of steps. YAML, Go and the explorer all make this same value.
type Scenario struct {
	Name        string `file:"name" doc:"Letters, digits, '.', '_' and '-'. Default: the file's base name."`
	Description string `file:"description" doc:"The promise that the scenario tests."`
	// HTTP1 serves the subject over HTTP/1.1, where each watch costs a descriptor.
	HTTP1 bool `file:"http1" doc:"Serve the subject over HTTP/1.1."`
	// Slow keeps a built-in scenario out of the default suite.
	Slow bool `file:"slow" doc:"Keep a built-in scenario out of the default suite."`
	// Subject names the only subject that the scenario fits. It is skipped for any other.
	Subject string `file:"subject" doc:"Skip the scenario for subjects of any other name."`
	Steps   []Step `file:"steps,required" doc:"Run in order."`

	// File is where the scenario was read from, if anywhere.
	File string
}

// Object is a Kubernetes object, or a part of one, in the types that encoding/json uses (integers as int64).
type Object = map[string]any

// Step has exactly one field set, besides Line.
type Step struct {
	Create   []string `file:"create,oneof=key,single" doc:"Make namespaces without joining them."`
	Join     []string `file:"join,oneof=key,single" doc:"Make namespaces tenants, creating them if needed."`
	Leave    []string `file:"leave,oneof=key,single" doc:"End the membership of namespaces."`
	Delete   *Delete  `file:"delete,oneof=key" doc:"Delete namespaces and wait until they are gone."`
	Work     []string `file:"work,oneof=key,single" doc:"Apply every probe's input without waiting."`
	Apply    []Object `file:"apply,oneof=key,single" doc:"Apply objects."`
	Remove   []Object `file:"remove,oneof=key,single" doc:"Delete objects."`
	Fault    *Fault   `file:"fault,oneof=key" doc:"Arm a fault."`
	Heal     string   `file:"heal,oneof=key" doc:"End the named fault."`
	Gap      *Gap     `file:"gap,oneof=key" doc:"Withhold events during steps, then force a relist."`
	Restart  string   `file:"restart,oneof=key" doc:"Kill and start the named process, or all."`
	Repeat   *Repeat  `file:"repeat,oneof=key" doc:"Run steps several times."`
	Parallel [][]Step `file:"parallel,oneof=key" doc:"Run lists of steps at once."`
	Expect   *Expect  `file:"expect,oneof=key" doc:"Wait until something holds."`

	// Line is the step's line in Scenario.File, or 0.
	Line int `file:",line"`
}

// AllProcesses is the restart target that stands for every process.
const AllProcesses = "all"

// Delete deletes namespaces, keeps them Terminating for Hold, and waits until they are gone.
type Delete struct {
	Namespaces []string      `file:"namespace,required,single,short" doc:"One namespace or a list."`
	Hold       time.Duration `file:"hold" doc:"How long they stay Terminating."`
}

// Gap withholds matching watch events and lists during Steps, then forces a relist.
type Gap struct {
	Match Match  `file:"match,empty" doc:"Default: every watch and list."`
	Steps []Step `file:"steps,required" doc:"What the subject does not see happen."`
}

// Repeat runs Steps Times over, with $(CYCLE) counting from 1.
type Repeat struct {
	Times int    `file:"times,required,min=1" doc:"The number of cycles."`
	Steps []Step `file:"steps,required" doc:"One cycle. $(CYCLE) counts from 1."`
}

// Expect has exactly one of Served, Released, Object, Absent, HTTP and Fired set.
type Expect struct {
	Served   []string `file:"served,oneof=check,single" doc:"Fresh and earlier work in these namespaces is done."`
	Released []string `file:"released,oneof=check,single" doc:"These namespaces are no longer watched or served."`
	Object   Object   `file:"object,oneof=check,unnamed" doc:"An object with at least these fields exists."`
	Absent   Object   `file:"absent,oneof=check,unnamed" doc:"No object with these fields exists."`
	HTTP     *HTTP    `file:"http,oneof=check" doc:"A URL answers as described."`
	// Fired waits until the named fault has hit a request.
	Fired string `file:"fired,oneof=check" doc:"The named fault has hit a request."`

	// Probes narrows Served and Released to the named probes.
	Probes []string `file:"probes,single" doc:"Narrows served and released to these probes."`
	// Within replaces the subject's timeout.
	Within time.Duration `file:"within" doc:"A deadline in place of the subject's timeout."`
	// For is how long the expectation must then keep holding.
	For time.Duration `file:"for" doc:"How long it must then keep holding."`
}

// HTTP expects an answer to a GET.
type HTTP struct {
	URL string `file:"url,required,short" doc:"Fetched with GET."`
	// Status is 200 unless the file says otherwise.
	Status int `file:"status,min=100,max=599,default=200" doc:"The expected status."`
	// Body, if set, must occur in the answer.
	Body string `file:"body" doc:"Text that must occur in the answer."`
	// GoneStatus is what the URL answers once a probe's result is gone; 404 unless the file says otherwise.
	GoneStatus int `file:"goneStatus,min=100,max=499,default=404" doc:"In a probe: the status once the result is gone."`
}
