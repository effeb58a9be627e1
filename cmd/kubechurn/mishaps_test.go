package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/longtest"
)

func TestABadObjectCostsOnlyItsScenarioAndGivesNoSecretAway(t *testing.T) {
	t.Parallel()
	g, dir := NewWithT(t), t.TempDir()
	editFile(t, specimenSubject(t, dir, "per-namespace"), "tenant:\n", "manifests: [hook.yaml]\ntenant:\n")
	putFile(t, filepath.Join(dir, "hook.yaml"), `{apiVersion: batch/v1, kind: Job, metadata: {generateName: migrate-},
  spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}}`)
	const join, value = "version: 1\nsteps:\n  - join: team-a\n", "open-sesame"
	for name, steps := range map[string]string{
		"a-name":   join + "  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: app/config, namespace: default}}\n",
		"b-secret": join + "  - apply: {apiVersion: v1, kind: Secret, metadata: {name: s, namespace: team-a}, stringData: [$(ENV_PW)]}\n",
		"c-good":   servedSteps,
	} {
		putFile(t, filepath.Join(dir, "own", name+".yaml"), steps)
	}

	run := command(t, dir, "run", "own", "--subject", "subject.yaml", "--parallel", "1", "--out", "own/out")
	run.Env = append(run.Env, "PW="+value)
	status, output := run.start().finish()
	g.Expect(status).To(Equal(exitInconclusive), output)
	out := filepath.Join(dir, "own", "out")
	report := savedReport(t, out)
	g.Expect(report.Scenarios).To(HaveExactElements(
		And(entry("a-name", result.Inconclusive), HaveField("Reason", And(ContainSubstring("a-name.yaml:4"), ContainSubstring("app/config")))),
		And(entry("b-secret", result.Inconclusive), HaveField("Reason", ContainSubstring("b-secret.yaml:4"))),
		entry("c-good", result.Pass)))
	g.Expect(report.Notes).To(ContainElement(ContainSubstring("Job")))
	g.Expect(report.Kubernetes).To(HavePrefix("v1."))
	shown := []string{output}
	for _, file := range []string{"report.json", "report.html", "junit.xml"} {
		shown = append(shown, fileText(t, filepath.Join(out, file)))
	}
	g.Expect(shown).To(HaveEach(And(ContainSubstring(report.Kubernetes), Not(ContainSubstring(value)))))

	g.Expect(exits(t, exitPassed, dir, "validate own")).NotTo(ContainSubstring("report.json"))
}

func TestAnEarlierPassIsNotLeftBesideARunThatCouldNotBegin(t *testing.T) {
	t.Parallel()
	g, dir := NewWithT(t), t.TempDir()
	junit := filepath.Join(dir, "out", "junit.xml")
	for i, line := range []string{
		"run missing.yaml --out out", "run --no-such-flag --out=out", "explore --plans 0 --out out", "repro nonesuch --out out", "report missing --out out",
	} {
		putFile(t, junit, line)
		exits(t, exitBadInput, dir, line)
		g.Expect(junit).NotTo(BeAnExistingFile(), line)
		aside := strings.TrimSuffix(fmt.Sprintf("%s.earlier-%d", junit, i+1), "-1")
		g.Expect(fileText(t, aside)).To(Equal(line))
	}
	putFile(t, junit, "kept")
	exits(t, exitPassed, dir, "run --help --out out")
	g.Expect(os.ReadFile(junit)).To(BeEquivalentTo("kept"))
}

func TestASecretThatIsAlsoANameDoesNotMisleadTheExplorer(t *testing.T) {
	longtest.Mark(t)
	t.Parallel()
	g, dir := NewWithT(t), t.TempDir()
	editFile(t, specimenSubject(t, dir, "per-namespace"), "    ready:", "    env: {PW: $(SECRET_PW)}\n    ready:")
	for _, name := range []string{"traffic.json", "coverage.txt"} {
		putFile(t, filepath.Join(dir, "out", name), "mine")
	}
	explore := command(t, dir, "explore", "--plans", "1", "--subject", "subject.yaml", "--out", "out")
	explore.Env = append(explore.Env, "PW=config")
	status, output := explore.start().finish()
	g.Expect(status).To(BeZero(), output)
	g.Expect(fileText(t, filepath.Join(dir, "out", "traffic.json"))).To(ContainSubstring(`"configmaps"`))
	for _, name := range []string{"traffic.json.earlier", "coverage.txt.earlier"} {
		g.Expect(fileText(t, filepath.Join(dir, "out", name))).To(Equal("mine"))
		g.Expect(output).To(ContainSubstring(name))
	}
}
