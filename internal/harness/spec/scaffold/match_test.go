package scaffold_test

import (
	"maps"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scaffold"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile/filetest"
)

// echo writes the subject file of a project with those files and two programs, and returns it with its remarks.
func echo(t *testing.T, more map[string]string) (s *subject.Subject, remarks string) {
	t.Helper()
	files := map[string]string{"go.mod": "module example.com/acme/echo/v2", "cmd/controller/main.go": "package main", "cmd/hooks/main.go": "package main"}
	maps.Copy(files, more)
	s = writeAndLoad(t, filetest.Folder(t, files))
	all, err := scaffold.Remarks(s.File)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return s, strings.Join(all, "\n") + "\n"
}

// deployed returns a folder of plain objects, with RBAC.
func deployed(objects ...string) map[string]string {
	return map[string]string{"deploy/all.yaml": strings.Join(objects, "---\n") + account}
}

// running lists each process with its workload and command.
func running(s *subject.Subject) (all []string) {
	for _, p := range s.Processes {
		all = append(all, p.Name+" "+p.Workload.Name+" "+strings.Join(p.Command, " "))
	}
	return all
}

var controller = deployment("echo", "{name: main, image: example.com/acme/echo-controller:v1}")

func TestEachWorkloadGetsAProcessWithItsProgram(t *testing.T) {
	for _, c := range []struct{ name, container, clue string }{
		{"echo-gate", "{name: a, image: example.com/acme/echo, command: [/bin/hooks]}", "its command"},
		{"echo-gate", "{name: a, image: example.com/acme/echo, command: [/admit]}", "its command"},
		{"echo-gate", "{name: controller, image: 'example.com:5000/acme/echo-hooks:v1@sha256:00'}", "the name of its image"},
		{"echo-gate", "{name: a, image: 'ko://example.com/acme/echo/v2/cmd/hooks'}", "its image"},
		{"echo-gate", "{name: proxy, image: example.org/proxy}, {name: hooks, image: example.com/acme/b}", "the container's name"},
		{"echo-hooks", "{name: controller, image: placeholder}", "the workload's name"},
	} {
		files := deployed(deployment(c.name, c.container), controller)
		files["Makefile"] = "all:\n\tgo build -o bin/admit ./cmd/hooks\n"
		s, remarks := echo(t, files)
		g := NewWithT(t)
		g.Expect(running(s)).To(Equal([]string{"echo echo ./bin/controller", strings.TrimPrefix(c.name, "echo-") + " " + c.name + " ./bin/hooks"}), c.container)
		g.Expect(remarks).To(And(ContainSubstring(`"./cmd/hooks", going by `+c.clue+"."), ContainSubstring("go build -o bin/hooks ./cmd/hooks\n")))
	}
}

func TestWorkloadsWithOneImageShareItsProgram(t *testing.T) {
	g := NewWithT(t)
	files := deployed(deployment("echo-web", "{name: a, image: acme/echo, args: [web]}"), deployment("echo", "{name: a, image: acme/echo}"))
	s, _ := echo(t, files)
	g.Expect(running(s)).To(Equal([]string{"echo echo ./bin/controller", "web echo-web ./bin/controller"}))
	g.Expect(scaffold.Builds(s.Dir)).To(HaveLen(1))

	files["Dockerfile"] = `ENTRYPOINT ["/hooks"]`
	s, _ = echo(t, files)
	g.Expect(running(s)).To(Equal([]string{"echo echo ./bin/hooks", "web echo-web ./bin/hooks"}))
}

func TestWorkloadsFromElsewhereAreLeftOutAndNamed(t *testing.T) {
	s, remarks := echo(t, deployed(
		deployment("a-controller", "{name: hooks, image: example.org/ingress/controller}"), deployment("cache", "{name: a, image: 'store:7'}"),
		deployment("echo-ui", "{name: a, image: example.com/acme/ui}"), controller,
		strings.Replace(deployment("agent", "{name: a}"), "Deployment", "DaemonSet", 1),
	))
	g := NewWithT(t)
	g.Expect(running(s)).To(Equal([]string{"manager echo ./bin/manager"}))
	for _, want := range []string{"Left out: default/a-controller,", "Left out: default/cache,", "Left out: the DaemonSet agent", "TODO: no main package was found for default/echo-ui"} {
		g.Expect(remarks).To(ContainSubstring(want))
	}
}

func TestInitContainersAreNamed(t *testing.T) {
	const inits = "initContainers: [{name: prepare, image: example.com/acme/hooks}, {name: wait, image: shell}], containers:"
	s, remarks := echo(t, deployed(strings.Replace(controller, "containers:", inits, 1)))
	g := NewWithT(t)
	g.Expect(s.Processes).To(HaveLen(1))
	g.Expect(remarks).To(And(
		ContainSubstring("(go build -o bin/hooks ./cmd/hooks) and add the process {name: prepare, workload: default/echo, container: prepare, command: [./bin/hooks]}"),
		ContainSubstring("Left out: the init container wait."),
	))
}

func TestAShellIsNotTakenForTheProgram(t *testing.T) {
	s, remarks := echo(t, deployed(deployment("echo", "{name: a, command: [/bin/sh, -c, 'exec /echo']}")))
	g := NewWithT(t)
	g.Expect(running(s)).To(Equal([]string{"manager echo ./bin/manager"}))
	g.Expect(remarks).To(ContainSubstring("TODO: the container starts a shell"))
}

func TestTheBuildCommandIsTheProjectsOwn(t *testing.T) {
	g, files := NewWithT(t), deployed(controller)
	files["cmd/controller/go.mod"] = "module example.com/acme/echo/controller"
	files["Makefile"] = "all:\n\tcd cmd/controller && go build -tags all main.go\n"
	s, remarks := echo(t, files)
	g.Expect(remarks).To(And(ContainSubstring("go build -C cmd/controller -tags all -o ../../bin/manager .\n"), Not(ContainSubstring("TODO"))))
	g.Expect(scaffold.Builds(s.Dir)).To(ConsistOf(HaveField("Program", "./bin/manager")))

	files["Makefile"] = "all:\n\tcd cmd/controller && go build -tags $(shell cat tags) main.go\n"
	_, remarks = echo(t, files)
	g.Expect(remarks).To(ContainSubstring("TODO: Makefile computes build tags"))
}
