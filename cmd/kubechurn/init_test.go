package main

import (
	"io"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/spf13/cobra"

	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile/filetest"
)

func TestInitSaysWhatItGuessedAndBuildsEachProgram(t *testing.T) {
	const program = "package main\n\nfunc main() {}\n"
	workload := func(name string) string {
		return "{apiVersion: apps/v1, kind: Deployment, metadata: {name: " + name + "}, spec: {template: {spec: {containers: [{name: main}]}}}}\n---\n"
	}
	t.Chdir(filetest.Folder(t, map[string]string{
		"go.mod": "module example.com/echo\n", "cmd/controller/main.go": program,
		"cmd/hooks/go.mod": "module example.com/echo/hooks\n", "cmd/hooks/main.go": "//go:build full\n\n" + program,
		"Makefile":        "all:\n\tcd cmd/hooks && go build -tags full\n",
		"deploy/all.yaml": workload("controller") + workload("hooks") + "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: a}}",
	}))
	g := NewWithT(t)
	status, stdout, stderr := inProcess(t, "init")
	g.Expect(status).To(BeZero(), stderr)
	g.Expect(stdout).To(And(ContainSubstring("Guessed: hooks runs"), ContainSubstring("go build -C cmd/hooks -tags full -o ../../bin/hooks .\n")))

	s, err := subject.Load("kubechurn.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	cmd := &cobra.Command{}
	cmd.SetContext(t.Context())
	cmd.SetOut(io.Discard)
	g.Expect(buildIfMissing(cmd, s)).To(Succeed())
	g.Expect(filepath.Glob("bin/*")).To(ConsistOf("bin/controller", "bin/hooks"))
}
