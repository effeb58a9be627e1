// Package scenario holds a scenario as plain data, and reads, validates and prints it.
package scenario

import "time"

// Scenario is a named list of steps. YAML, Go and the explorer all make this same value.
type Scenario struct {
	Name        string
	Description string
	// HTTP1 serves the subject over HTTP/1.1, where each watch costs a descriptor.
	HTTP1 bool
	// Slow keeps a built-in scenario out of the default suite.
	Slow bool
	// Subject names the only subject that the scenario fits. It is skipped for any other.
	Subject string
	Steps   []Step

	// File is where the scenario was read from, if anywhere.
	File string
}

// Object is a Kubernetes object, or a part of one, in the types that encoding/json uses (integers as int64).
type Object = map[string]any

// Step has exactly one field set, besides Line.
type Step struct {
	Create   []string
	Join     []string
	Leave    []string
	Delete   *Delete
	Work     []string
	Apply    []Object
	Remove   []Object
	Fault    *Fault
	Heal     string
	Gap      *Gap
	Restart  string
	Repeat   *Repeat
	Parallel [][]Step
	Expect   *Expect

	// Line is the step's line in Scenario.File, or 0.
	Line int
}

// AllProcesses is the restart target that stands for every process.
const AllProcesses = "all"

// Delete deletes namespaces, keeps them Terminating for Hold, and waits until they are gone.
type Delete struct {
	Namespaces []string
	Hold       time.Duration
}

// Gap withholds matching watch events and lists during Steps, then forces a relist.
type Gap struct {
	Match Match
	Steps []Step
}

// Repeat runs Steps Times over, with $(CYCLE) counting from 1.
type Repeat struct {
	Times int
	Steps []Step
}

// Expect has exactly one of Served, Released, Object, Absent, HTTP and Fired set.
type Expect struct {
	Served   []string
	Released []string
	Object   Object
	Absent   Object
	HTTP     *HTTP
	// Fired waits until the named fault has hit a request.
	Fired string

	// Probes narrows Served and Released to the named probes.
	Probes []string
	// Within replaces the subject's timeout.
	Within time.Duration
	// For is how long the expectation must then keep holding.
	For time.Duration
}

// HTTP expects an answer to a GET.
type HTTP struct {
	URL string
	// Status is 200 unless the file says otherwise.
	Status int
	// Body, if set, must occur in the answer.
	Body string
	// GoneStatus is what the URL answers once a probe's result is gone; 404 unless the file says otherwise.
	GoneStatus int
}
