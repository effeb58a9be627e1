package scaffold

import (
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scaffold/programs"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile"
)

// soleProcess names the process of a project that has only one, and its executable.
const soleProcess = "manager"

// process is what the template fills in for one entry under processes.
type process struct {
	Name                string
	Workload, Container string
	Remarks             remarks
	// Build is nil if its program was not found.
	Build   *Build
	Command []string
	// WatchesAll is set if WATCH_NAMESPACE is to be emptied.
	WatchesAll, NoWebhooks bool
	Ready, Pprof, Metrics  string
	Inits                  remarks
}

// addProcess adds the process that stands for a workload.
func (p *project) addProcess(m *match, code *codebase, isSole bool) {
	added := &process{Name: soleProcess, Workload: m.workload.ID()}
	if !isSole {
		added.Name = p.freeName(code.shorten(m.workload.Name))
	}
	if m.container.Name != m.workload.Container.Name {
		added.Container = m.container.Name
	}
	executable, folder := executablePath(soleProcess), "."
	if m.program != nil {
		if len(code.programs) > 1 {
			added.Remarks.guessed("%s runs the package %q, going by %s.", m.workload.Name, packageOf(m.program), m.clue)
		}
		if isSole {
			added.Build = p.build(m.program, soleProcess, &added.Remarks)
		} else {
			added.Build = p.build(m.program, code.namesOf(m.program)[0], &added.Remarks)
		}
		executable, folder = added.Build.Program, m.program.Folder
	}
	if added.Command = commandFor(m.container, executable); startsShell(m.container) {
		added.Remarks.todo("the container starts a shell. Give the program's own arguments under args.")
	}
	added.readEndpoints(m.container, code.flagsOf(folder))
	p.Processes = append(p.Processes, added)
	for _, init := range m.inits {
		p.offerInit(init, code, &added.Inits)
	}
}

// offerInit says how to run an init container. It leaves that to the user, since many only prepare for an upgrade.
func (p *project) offerInit(m *match, code *codebase, to *remarks) {
	how, executable := "put its program into", "PROGRAM"
	if m.program != nil {
		build := p.buildOf(m.program, code.namesOf(m.program)[0])
		how, executable = "build it ("+build.String()+") and add", build.Program
	}
	to.leftOut("the init container %s. To run it, %s the process {name: %s, workload: %s, container: %s, command: %s}", m.container.Name, how,
		yamlfile.Inline(p.freeName(m.container.Name)), yamlfile.Inline(m.workload.ID()), yamlfile.Inline(m.container.Name), yamlfile.Inline(commandFor(m.container, executable)))
}

// freeName returns a valid name like the wanted one, which no process has yet.
func (p *project) freeName(wanted string) string {
	wanted = scenario.NameOfFile(wanted + ".yaml")
	name := wanted
	for n := 2; name == scenario.AllProcesses || slices.ContainsFunc(p.Processes, func(other *process) bool { return strings.EqualFold(other.Name, name) }); n++ {
		name = fmt.Sprint(wanted, "-", n)
	}
	return name
}

func startsShell(c corev1.Container) bool {
	return len(c.Command) > 0 && slices.Contains([]string{"sh", "bash", "ash"}, path.Base(c.Command[0]))
}

// commandFor keeps the rest of the container's command, since a subject file's command stands for all of it.
func commandFor(c corev1.Container, executable string) []string {
	command := []string{executable}
	if len(c.Command) > 0 && !startsShell(c) {
		for _, word := range c.Command[1:] {
			command = append(command, strings.ReplaceAll(word, "$(", "$$("))
		}
	}
	return command
}

// readMain is for a project without a workload. It gives each endpoint that the main package has a flag for a free
// port.
func (p *project) readMain(code *codebase) {
	added := &process{Name: soleProcess, Command: []string{executablePath(soleProcess)}}
	p.Processes = append(p.Processes, added)
	folder := "cmd"
	if program := likeliestProgram(code.programs, func(*programs.Program) bool { return true }); program != nil {
		added.Build, folder = p.build(program, soleProcess, &added.Remarks), program.Folder
	}
	mentions := code.flagsOf(folder)
	listen := func(flag, port, path string) string {
		if !mentions(flag) {
			return ""
		}
		address := "127.0.0.1:$(PORT_" + port + ")"
		added.Command = append(added.Command, "--"+flag+"="+address)
		return "http://" + address + path
	}
	added.Ready = listen("health-probe-bind-address", "HEALTH", "/readyz")
	added.Pprof = listen("pprof-bind-address", "PPROF", "")
	added.Metrics = listen("metrics-bind-address", "METRICS", "/metrics")
	if mentions("metrics-secure") {
		added.Command = append(added.Command, "--metrics-secure=false")
	}
	added.NoWebhooks = mentions("ENABLE_WEBHOOKS")
}
