package main

import (
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/longtest"
	"github.com/kubechurn/kubechurn/internal/specimen"
)

// dyingScript makes the Python specimen die once a certain tenant has joined, in the function that $WAY names.
const dyingScript = `threading.Thread(target=Loop, args=("/api/v1/namespaces?labelSelector=example.com/tenant%3Dtrue", follow_tenants)).start()
def read(): return {}["spec"]
def add(): return None + 1
while not any("/fatal/" in loop.path for loop in list(tenants.values())):
    threading.Event().wait(0.05)
try:
    globals()[os.environ["WAY"]]()
except Exception:
    import traceback
    traceback.print_exc()
    os._exit(1)
`

func TestWaiveExcusesWhatWasSeenAndNothingElse(t *testing.T) {
	longtest.Mark(t)
	t.Parallel()
	g, dir := NewWithT(t), t.TempDir()
	file, err := specimen.WriteSubject(dir, specimen.Script)
	g.Expect(err).NotTo(HaveOccurred())
	script := fileText(t, filepath.Join(dir, "echo.py"))
	putFile(t, filepath.Join(dir, "echo.py"), script[:strings.LastIndex(script, "Loop(")]+dyingScript)
	// A secret of one letter is in every word of the log that tells of the exception.
	editFile(t, file, "echo.py]}", "echo.py], env: {WAY: read, KEY: $(SECRET_KUBECHURN_TEST_KEY)}}  # mine")
	const steps = "version: 1\nsteps: [{join: team-a}, {expect: {served: team-a}}, {join: fatal}, {expect: {kept: team-a, for: 1m}}]\n"
	putFile(t, filepath.Join(dir, "own", "served.yaml"), servedSteps)
	putFile(t, filepath.Join(dir, "own", "first.yaml"), steps)
	run := func(want int, secret string) string {
		t.Helper()
		c := command(t, dir, "run", "own", "--subject", "script.yaml", "--parallel", "1", "--out", "out")
		c.Env = append(c.Env, "KUBECHURN_TEST_KEY="+secret)
		status, output := c.start().finish()
		g.Expect(status).To(Equal(want), output)
		return output
	}

	g.Expect(run(exitViolation, "e")).To(ContainSubstring("kubechurn waive out"))
	id, before := savedReport(t, filepath.Join(dir, "out")).Findings[0].ID, fileText(t, file)
	g.Expect(exits(t, exitPassed, dir, "waive out --reason known")).To(ContainSubstring("1 waiver added"))
	g.Expect(fileText(t, file)).To(HavePrefix(before + "waive:\n  - {finding: " + id + ", scenarios: [first], reason: known}"))

	putFile(t, filepath.Join(dir, "own", "second.yaml"), steps)
	g.Expect(run(exitViolation, "a long secret")).To(ContainSubstring("does not cover every place"))
	g.Expect(savedReport(t, filepath.Join(dir, "out")).Findings).To(ConsistOf(And(HaveField("ID", id), HaveField("Scenarios", ConsistOf("second")))))
	g.Expect(exits(t, exitPassed, dir, "waive out")).To(ContainSubstring("0 waivers added, 1 extended"))
	g.Expect(fileText(t, file)).To(ContainSubstring("scenarios: [first, second], reason: known}"))
	run(exitPassed, "1")

	editFile(t, file, "WAY: read", "WAY: add")
	g.Expect(run(exitViolation, "a long secret")).To(And(
		ContainSubstring("exit status 1, after TypeError in echo.py add"), ContainSubstring("an earlier release of kubechurn")))
}

func TestWaiveRefusesAReportWhoseIDsMayHaveChanged(t *testing.T) {
	t.Parallel()
	NewWithT(t).Expect(exits(t, exitBadInput, ".", "waive testdata/v1/run")).To(ContainSubstring("an earlier release"))
}
