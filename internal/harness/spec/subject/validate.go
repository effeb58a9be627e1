package subject

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/vars"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile"
)

var (
	envName     = regexp.MustCompile(`^[^=\s\x00]+$`)
	loopbackURL = regexp.MustCompile(`^http://(127\.0\.0\.1|localhost):(\d+|\$\(PORT_\w+\))(/|$)`)
)

// validator keeps the first error. Its methods take pointers to decoded fields, which lead to their lines.
type validator struct {
	source yamlfile.Source
	err    error
}

func validate(doc *document, source yamlfile.Source) error {
	v := validator{source: source}
	everywhere := vars.Scope{vars.Port, vars.TmpDir, vars.Env}
	v.refuseIf(strings.ContainsFunc(doc.Name, unicode.IsControl), &doc.Name, "the name must be one line of text")
	v.variables(vars.Scope{vars.Env}, &doc.CRDList)
	for i := range doc.ManifestList {
		v.manifest(&doc.ManifestList[i])
	}
	var processes []string
	for i := range doc.ProcessList {
		p := &doc.ProcessList[i]
		processes = v.uniqueName("process", &p.Name, processes)
		v.process(p, everywhere.With(vars.Kubeconfig, vars.Token, vars.CertDir, vars.Replica))
	}
	v.podHandler(&doc.PodHandlerURL, everywhere)
	v.variables(vars.Scope{vars.Env, vars.Namespace, vars.Pod}, &doc.Exec)
	v.tenant(doc.TenantSection, everywhere)
	for i := range doc.Waivers {
		v.waiver(&doc.Waivers[i], processes, doc.TenantSection.ProbeEntries)
	}
	return v.err
}

func (v *validator) report(pointer any, cause error) {
	if v.err == nil && cause != nil {
		v.err = v.source.Errorf(pointer, "%w", cause)
	}
}

func (v *validator) refuseIf(wrong bool, pointer any, format string, args ...any) {
	if wrong {
		v.report(pointer, fmt.Errorf(format, args...))
	}
}

func (v *validator) variables(scope vars.Scope, pointers ...any) {
	for _, pointer := range pointers {
		if v.err != nil {
			return
		}
		v.err = v.source[pointer].CheckTexts(func(text string) error {
			if err := scope.Check(text); err != nil {
				return err
			}
			return vars.CheckEnv(text)
		})
	}
}

func (v *validator) uniqueName(what string, name *string, taken []string) []string {
	v.report(name, scenario.CheckName(*name))
	// Names that differ only in case would share a log file on macOS.
	clash := slices.ContainsFunc(taken, func(other string) bool { return strings.EqualFold(other, *name) })
	v.refuseIf(clash, name, "there is already a %s named %q", what, *name)
	return append(taken, *name)
}

func (v *validator) manifest(entry *manifestEntry) {
	v.variables(vars.Scope{vars.Env}, &entry.Path, &entry.Kustomize, &entry.Helm, &entry.Values)
	for _, key := range []any{&entry.Release, &entry.Values, &entry.Set} {
		if n := v.source[key]; n != nil {
			v.refuseIf(entry.Helm == "", key, "%s goes only with helm", n.Key)
		}
	}
	v.refuseIf(entry.Namespace != "" && len(validation.IsDNS1123Label(entry.Namespace)) > 0, &entry.Namespace, "%s is not the name of a namespace", yamlfile.Quote(entry.Namespace))
	v.refuseIf(entry.Release != "" && len(validation.IsDNS1123Subdomain(entry.Release)) > 0, &entry.Release, "%s is not the name of a release", yamlfile.Quote(entry.Release))
}

// validatePodPorts refuses a port that cannot be forwarded into or out of a Pod, because the file does not show which
// process listens on it.
func validatePodPorts(s *Subject, source yamlfile.Source) error {
	v := validator{source: source}
	for i := range s.Processes {
		p := &s.Processes[i]
		for _, name := range slices.Sorted(maps.Keys(p.Ports)) {
			v.refuseIf(notInAVariable.MatchString(name), &p.Ports, "%s cannot be part of a variable: use letters, digits and _", yamlfile.Quote(name))
			v.refuseIf(s.ListenerOf(vars.Port+name) != p.Name, &p.Name, "$(PORT_%s) already leads to %s", name, s.ListenerOf(vars.Port+name))
		}
		for _, port := range p.PortsToldOf() {
			v.refuseIf(p.Pod && s.ListenerOf(port) == "", &p.Name,
				"the Pod %s and another process both use $(%s): show which one listens there, by its ports or its ready URL", p.Name, port)
		}
	}
	return v.err
}

func (v *validator) process(p *Process, scope vars.Scope) {
	v.refuseIf(p.Name == scenario.AllProcesses, &p.Name, `a process cannot be named "all": "restart: all" means every process`)
	v.refuseIf(p.Command[0] == "", &p.Command, "the command must start with a program")
	v.variables(scope, &p.Command, &p.Args, &p.Env, &p.Ready, &p.Pprof, &p.Metrics)
	v.refuseIf(p.Container != "" && p.WorkloadID == "", &p.Container, "container needs a workload to be part of")
	v.refuseIf(!p.Pod && v.source[&p.Pod] != nil && p.WorkloadID != "", &p.Pod, "a workload always runs as a Pod")
	v.refuseIf(len(p.Ports) > 0 && !p.Pod && p.WorkloadID == "" && p.StandsFor == nil, &p.Ports, "ports are those of a Pod: add workload, or pod: true")
	v.variables(vars.Scope{}, &p.StandsFor)
	v.labels(&p.StandsFor)
	v.envNames(&p.Env)
	if p.Previous != nil {
		v.previous(p.Previous, scope)
	}
	if p.ServiceAccount != "" {
		namespace, name, _ := strings.Cut(p.ServiceAccount, "/")
		wrong := len(validation.IsDNS1123Label(namespace))+len(validation.IsDNS1123Subdomain(name)) > 0
		v.refuseIf(wrong, &p.ServiceAccount, "serviceAccount must be namespace/name, not %s", yamlfile.Quote(p.ServiceAccount))
	}
	for _, e := range []*Endpoint{p.Ready, p.Pprof, p.Metrics} {
		if e != nil && (e != p.Ready || !strings.EqualFold(e.URL, readyAtOnce)) {
			v.report(&e.URL, scenario.CheckURL(e.URL))
		}
	}
}

func (v *validator) envNames(env *map[string]string) {
	for _, entry := range v.entries(env) {
		if v.err == nil && (!envName.MatchString(entry.Key) || strings.Contains(entry.Key, "$(")) {
			v.err = entry.Errorf("%s is not the name of an environment variable", yamlfile.Quote(entry.Key))
		}
	}
}

func (v *validator) previous(r *Release, scope vars.Scope) {
	v.refuseIf(len(r.Command) > 0 && r.Command[0] == "", &r.Command, "the command must start with a program")
	v.variables(scope, &r.Command, &r.Args, &r.Env)
	v.envNames(&r.Env)
	for i := range r.ManifestList {
		v.manifest(&r.ManifestList[i])
	}
}

// podHandler keeps the Pods' traffic on this machine.
func (v *validator) podHandler(address *string, scope vars.Scope) {
	if *address == "" {
		return
	}
	v.variables(scope, address)
	v.report(address, scenario.CheckURL(*address))
	v.refuseIf(!loopbackURL.MatchString(*address), address,
		"podHandler must be an http URL on this machine, such as http://127.0.0.1:$(PORT_PODS), not %s", yamlfile.Quote(*address))
}

// entries returns those of a map in the order of the file.
func (v *validator) entries(m *map[string]string) []*yamlfile.Node {
	if n := v.source[m]; n != nil {
		return n.Children
	}
	return nil
}

func (v *validator) waiver(w *Waiver, processes []string, probes []probeEntry) {
	checks, ofFinding := check.IDs(), result.CheckOfFinding(w.Finding)
	v.refuseIf(w.Check == "" && w.Finding == "", w, "a waiver needs a finding or a check")
	v.refuseIf(w.Finding != "" && !slices.Contains(checks, ofFinding), &w.Finding,
		"%s is no finding's ID, which is a check and six hexadecimal digits, as in watch-leak-81c0de", yamlfile.Quote(w.Finding))
	v.refuseIf(ofFinding != "" && w.Check != "" && w.Check != ofFinding, &w.Check, "the finding %s is not of the check %s", w.Finding, yamlfile.Quote(w.Check))
	var probeNames []string
	for _, p := range probes {
		probeNames = append(probeNames, p.Name)
	}
	v.refuseIf(w.Probe != "" && !slices.Contains(probeNames, w.Probe), &w.Probe, "unknown probe %s%s", yamlfile.Quote(w.Probe), yamlfile.Suggest(w.Probe, probeNames))
	v.refuseIf(w.Check != "" && !slices.Contains(checks, w.Check), &w.Check, "unknown check %s%s", yamlfile.Quote(w.Check), yamlfile.Suggest(w.Check, checks))
	v.refuseIf(strings.TrimSpace(w.Reason) == "", &w.Reason, "reason is empty")
	if w.Process != "" && len(processes) > 0 {
		v.refuseIf(!slices.Contains(processes, w.Process), &w.Process, "unknown process %s%s", yamlfile.Quote(w.Process), yamlfile.Suggest(w.Process, processes))
	}
	if w.Scenario != "" {
		v.report(&w.Scenario, scenario.CheckName(w.Scenario))
		v.refuseIf(len(w.Scenarios) > 0, &w.Scenario, "a waiver takes scenario or scenarios, not both")
	}
	for i, name := range w.Scenarios {
		v.report(&w.Scenarios[i], scenario.CheckName(name))
	}
}
