// Package scenario holds a scenario as plain data, and reads, validates and prints it.
package scenario

// Scenario is a named list of steps. YAML, Go and the explorer all make this same value.
type Scenario struct {
	Name        string `file:"name" doc:"Letters, digits, '.', '_' and '-'. Default: the file's base name. At most 128 bytes."`
	Description string `file:"description" doc:"The promise that the scenario tests."`
	// HTTP1 serves the subject over HTTP/1.1, where each watch costs a descriptor.
	HTTP1 bool `file:"http1" doc:"Serve the subject over HTTP/1.1. Each watch then costs a descriptor."`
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
