package main

import (
	"encoding/base64"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

func TestAFailureWithSecretsIsSavedWithoutThemAndReplayed(t *testing.T) {
	t.Parallel()
	g, dir := NewWithT(t), t.TempDir()
	editFile(t, specimenSubject(t, dir, "per-namespace"), "    ready:", "    env: {PW: $(SECRET_PW)}\n    ready:")
	encoded := base64.StdEncoding.EncodeToString([]byte(secretValue))
	// The failure comes only after the Secret has been found with its value.
	putFile(t, filepath.Join(dir, "e-1.yaml"), servedSteps+`  - apply: {apiVersion: v1, kind: Secret, metadata: {name: db, namespace: team-a}, stringData: {pw: `+secretValue+`}}
  - expect: {object: {apiVersion: v1, kind: Secret, metadata: {name: db, namespace: team-a}, data: {pw: `+encoded+`}}}
  - expect: {object: {apiVersion: v1, kind: Service, metadata: {name: e-1, namespace: team-a}}, within: 100ms}
`)
	failure := func(file, password, out string) result.Violation {
		run := command(t, dir, "run", file, "--subject", "subject.yaml", "--out", out)
		run.Env = append(run.Env, "PW="+password)
		status, output := run.start().finish()
		g.Expect(status).To(Equal(exitViolation), output)
		out = filepath.Join(dir, out)
		everything := output + allText(t, out)
		g.Expect(strings.Contains(everything, secretValue) || strings.Contains(everything, encoded)).To(BeFalse())

		saved := savedReport(t, out).Scenarios
		g.Expect(saved).To(ConsistOf(And(entry("e-1", result.Fail), HaveField("Violations", ConsistOf(HaveField("Check", check.Expectation))))))
		g.Expect(judgedAgain(t, out, saved[0], &subject.Subject{}).Violations).To(ConsistOf(HaveField("Check", check.Expectation)))
		g.Expect(output).To(MatchRegexp(`Waive: .*finding: %s, scenarios: \[e-1\]`, saved[0].Violations[0].Finding))
		return saved[0].Violations[0]
	}
	first, replayed := failure("e-1.yaml", "e", "first"), failure("first/failures/e-1.yaml", "1", "second")
	g.Expect(first.Message).To(ContainSubstring("Service [secret]-1"))
	g.Expect(replayed.Message).To(ContainSubstring("Service e-[secret]"))
	g.Expect(replayed.Finding).To(And(Equal(first.Finding), MatchRegexp(`^expectation-[0-9a-f]{6}$`)))
}
