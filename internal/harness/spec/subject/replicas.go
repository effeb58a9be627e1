package subject

import (
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/spec/vars"
)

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

// ListenerOf names the process that listens on the port in a variable such as PORT_HTTP: the one whose ready, pprof
// or metrics URL has it, or else the only one that is told of it. It returns "" if the file does not show that.
func (s *Subject) ListenerOf(port string) string {
	var serving, told []string
	for _, p := range s.Processes {
		if slices.ContainsFunc([]*Endpoint{p.Ready, p.Pprof, p.Metrics}, func(e *Endpoint) bool { return e != nil && vars.Mentions(e.URL, port) }) {
			serving = append(serving, p.Name)
		}
		if vars.Mentions([]any{p.Command, p.Env}, port) {
			told = append(told, p.Name)
		}
	}
	switch {
	case len(serving) == 1:
		return serving[0]
	case len(told) == 1:
		return told[0]
	}
	return ""
}
