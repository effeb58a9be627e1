package subject

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/spec/vars"
)

// ListenerOf names the process that listens on the port in a variable such as PORT_HTTP. That is the process that has
// it under ports, or whose ready, pprof or metrics URL has it, or else the only one whose command or environment uses
// it. It returns "" if the file does not show which.
func (s *Subject) ListenerOf(port string) string {
	var serving, told []string
	for _, p := range s.Processes {
		if p.PodPort(port) != 0 {
			return p.Name
		}
		if slices.ContainsFunc(p.endpoints(), func(e *Endpoint) bool { return vars.Mentions(e.URL, port) }) {
			serving = append(serving, p.Name)
		}
		if slices.Contains(p.PortsToldOf(), port) {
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

// PodPort is the port of the Pod to which a variable such as PORT_HTTP leads, or 0 if ports does not say.
func (p Process) PodPort(variable string) int {
	return p.Ports[strings.TrimPrefix(variable, vars.Port)]
}

// PortsToldOf lists the variables for ports in its command, arguments and environment.
func (p Process) PortsToldOf() []string {
	return slices.DeleteFunc(vars.NamesIn([]any{p.Command, p.Args, p.Env}), func(name string) bool { return !strings.HasPrefix(name, vars.Port) })
}

func (p Process) endpoints() []*Endpoint {
	return slices.DeleteFunc([]*Endpoint{p.Ready, p.Pprof, p.Metrics}, func(e *Endpoint) bool { return e == nil })
}

var notInAVariable = regexp.MustCompile(`\W`)

// namePodPorts replaces each fixed loopback port in a Pod's ready, pprof and metrics URLs by a port variable. Those
// URLs mean the Pod's loopback, so the harness must reach them through a forwarded port.
func (p *Process) namePodPorts() {
	for _, e := range p.endpoints() {
		address, err := url.Parse(e.URL)
		if err != nil || !p.Pod || address.Hostname() != "127.0.0.1" && address.Hostname() != "localhost" {
			continue
		}
		if port, err := strconv.Atoi(address.Port()); err == nil {
			name := fmt.Sprintf("%s_%d", notInAVariable.ReplaceAllString(p.Name, "_"), port)
			if p.Ports == nil {
				p.Ports = map[string]int{}
			}
			p.Ports[name], e.URL = port, strings.Replace(e.URL, address.Host, address.Hostname()+":$("+vars.Port+name+")", 1)
		}
	}
}
