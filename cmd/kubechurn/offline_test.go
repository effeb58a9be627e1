package main

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/check"
)

// inProcess runs a command that needs no control plane.
func inProcess(t *testing.T, line string) (status int, stdout, stderr string) {
	var out, errOut strings.Builder
	status = execute(t.Context(), strings.Fields(line), &out, &errOut)
	return status, out.String(), errOut.String()
}

func TestBadArgumentsAndFilesExit2(t *testing.T) {
	t.Chdir(t.TempDir())
	putFile(t, "typo.yaml", "version: 1\nsteps:\n  - jion: team-a\n")
	putFile(t, "stranger.yaml", "version: 1\nsteps:\n  - restart: stranger\n")
	for line, want := range map[string]string{
		"frobnicate":                 "unknown command",
		"run --frobnicate":           "kubechurn run --help",
		"run unlabel-relable":        "unlabel-relabel",
		"run typo.yaml":              "typo.yaml:3",
		"run stranger.yaml":          "stranger.yaml:3",
		"run --subject missing.yaml": "missing.yaml",
		"run --subject=":             "need a value",
		"run --subject a --bug b":    "subject",
		"run --bug nonesuch":         "executor-dedup",
		"run --focus (":              "--focus",
		"run --shard 0/2":            "I from 1 to N",
		"run --shard 3/2":            "I from 1 to N",
		"run --repeat 0":             "whole number",
		"run --parallel -1":          "whole number",
		"repro nonesuch":             "executor-dedup",
		"validate typo.yaml":         "typo.yaml:3",
		"validate":                   "at least 1",
		"schema nonesuch":            "nonesuch",
		"report missing":             "missing",
	} {
		if status, _, stderr := inProcess(t, line); status != exitBadInput || !strings.Contains(stderr, want) {
			t.Errorf("%s: exit status %d and %q, want 2 and %q", line, status, stderr, want)
		}
	}
	NewWithT(t).Expect("kubechurn-out").NotTo(BeAnExistingFile())
}

func TestCommandsThatOnlyPrint(t *testing.T) {
	for line, wants := range map[string][]string{
		"list":                    append(check.IDs(), "unlabel-relabel", "executor-dedup"),
		"version":                 {"kubechurn ", "go1."},
		"schema":                  {`"steps"`},
		"schema subject":          {`"processes"`},
		"completion bash":         {"__start_kubechurn"},
		"__complete run un":       {"unlabel-relabel"},
		"__complete run --bug st": {"stale-routes"},
	} {
		g := NewWithT(t)
		status, stdout, stderr := inProcess(t, line)
		g.Expect(status).To(BeZero(), stderr)
		for _, want := range wants {
			g.Expect(stdout).To(ContainSubstring(want), line)
		}
		g.Expect(json.Valid([]byte(stdout))).To(Equal(strings.HasPrefix(line, "schema")), line)
	}
}

func TestInitWritesAValidFileAndNeverOverwritesIt(t *testing.T) {
	t.Chdir(t.TempDir())
	g := NewWithT(t)
	status, _, stderr := inProcess(t, "init")
	g.Expect(status).To(BeZero(), stderr)
	putFile(t, "join.yaml", "version: 1\nsteps: [{join: team-a}]\n")
	status, stdout, stderr := inProcess(t, "validate .")
	g.Expect(status).To(Equal(exitBadInput))
	g.Expect(stdout).To(Equal("join.yaml: valid scenario join\n"))
	g.Expect(stderr).To(MatchRegexp(`kubechurn.yaml:\d+: do this and delete its TODO line: say what makes`))
	editFile(t, "kubechurn.yaml", "# TODO: ", "# ")
	status, stdout, stderr = inProcess(t, "validate .")
	g.Expect(status).To(BeZero(), stderr)
	g.Expect(stdout).To(ContainSubstring("kubechurn.yaml: valid subject"))

	putFile(t, "kubechurn.yaml", "mine")
	status, _, _ = inProcess(t, "init")
	g.Expect(status).To(Equal(exitBadInput))
	g.Expect(fileText(t, "kubechurn.yaml")).To(Equal("mine"))
}

func TestRunningNothingIsNoSuccess(t *testing.T) {
	t.Parallel()
	g, dir := NewWithT(t), t.TempDir()
	status, output := runKubechurn(t, dir, "run", "--focus", "^nonesuch$")
	g.Expect(status).To(Equal(exitInconclusive), output)
	g.Expect(savedReport(t, filepath.Join(dir, "kubechurn-out")).Scenarios).To(BeEmpty())
}
