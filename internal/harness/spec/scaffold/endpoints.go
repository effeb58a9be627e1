package scaffold

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

var (
	metricsFlag = regexp.MustCompile(`-[\w-]*metrics[\w-]*(?:addr|address|port)[= ](?:\S*:)?(\d+)`)
	pprofFlag   = regexp.MustCompile(`-[\w-]*pprof[\w-]*(?:addr|address|port)[= ](?:\S*:)?(\d+)`)
)

// readEndpoints passes only flags that the program defines, since an unknown one would stop it.
func (p *process) readEndpoints(c corev1.Container, defines func(flag string) bool) {
	line := strings.Join(slices.Concat(c.Command, c.Args), " ")
	portIn := func(flag *regexp.Regexp) string {
		if match := flag.FindStringSubmatch(line); match != nil && match[1] != "0" {
			return match[1]
		}
		return ""
	}
	metrics, pprof := portIn(metricsFlag), portIn(pprofFlag)
	for _, port := range c.Ports {
		if strings.Contains(port.Name, "metrics") {
			metrics = cmp.Or(metrics, fmt.Sprint(port.ContainerPort))
		}
	}
	if pprof == "" && defines("pprof-bind-address") && !strings.Contains(line, "pprof-bind-address") {
		p.Command, pprof = append(p.Command, "--pprof-bind-address=127.0.0.1:6060"), "6060"
	}
	if pprof != "" {
		p.Pprof = "http://127.0.0.1:" + pprof
	}
	if metrics == "" || strings.Contains(line, "metrics-secure") && !strings.Contains(line, "metrics-secure=false") {
		return
	}
	if p.Metrics = "http://127.0.0.1:" + metrics + "/metrics"; defines("metrics-secure") && !strings.Contains(line, "metrics-secure") {
		// Turn off authentication for the metrics, since the manager's own ServiceAccount may not be allowed to read
		// them.
		p.Command = append(p.Command, "--metrics-secure=false")
	}
}
