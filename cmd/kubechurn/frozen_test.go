package main

import (
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/campaign/bench"
	"github.com/kubechurn/kubechurn/internal/harness/campaign/explore"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/report"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// frozen holds files as the release 65ed2c8 wrote them, which every later one has to open. Never edit them.
// The runs are of its kubechurn.yaml, whose waiver is pasted as that release printed it.
const frozen = "testdata/65ed2c8"

func copyOfFrozen(t *testing.T) (g *WithT, dir string) {
	t.Parallel()
	g, dir = NewWithT(t), t.TempDir()
	g.Expect(os.CopyFS(dir, os.DirFS(frozen))).To(Succeed())
	return g, dir
}

func checksOf(violations ...[]result.Violation) (checks []string) {
	for _, list := range violations {
		for _, v := range list {
			checks = append(checks, v.Check)
		}
	}
	return checks
}

func TestNoFieldOfAFrozenFileIsPassedOver(t *testing.T) {
	g := NewWithT(t)
	for pattern, target := range map[string]func() any{
		"*/report.json":         func() any { return &result.Report{} },
		"*/bench.json":          func() any { return &result.Bench{} },
		"*/histories/*.json.gz": func() any { return &history.History{} },
	} {
		paths, _ := filepath.Glob(filepath.Join(frozen, pattern))
		g.Expect(paths).NotTo(BeEmpty(), pattern)
		for _, path := range paths {
			var text io.Reader = strings.NewReader(fileText(t, path))
			if filepath.Ext(path) == ".gz" {
				unzipped, err := gzip.NewReader(text)
				g.Expect(err).NotTo(HaveOccurred())
				text = unzipped
			}
			decoder := json.NewDecoder(text)
			decoder.DisallowUnknownFields()
			g.Expect(decoder.Decode(target())).To(Succeed(), path)
		}
	}
}

func TestFrozenRunsAreDrawnExplainedAndJudgedAgain(t *testing.T) {
	g, dir := copyOfFrozen(t)
	g.Expect(exits(t, exitViolation, dir, "report run")).To(And(
		ContainSubstring("2 passed, 1 failed"), ContainSubstring("wanted Service front"), ContainSubstring("expectation-3b3189 (not fixed yet)")))
	g.Expect(filepath.Glob(filepath.Join(dir, "run", "*.earlier"))).To(BeEmpty(), "the ledger shows whose the files are")
	g.Expect(exits(t, exitPassed, dir, "report explore")).To(ContainSubstring("2 passed"))
	g.Expect(exits(t, exitPassed, dir, "report shard-1 shard-2 --out merged")).To(And(ContainSubstring("2 passed"), ContainSubstring("expectation-3b3189")))
	g.Expect(exits(t, exitPassed, dir, "explain run")).To(And(ContainSubstring("outage"), ContainSubstring("status 500")))
	exits(t, exitPassed, dir, "validate run/failures/fails.yaml")

	for _, name := range []string{"run", "explore", "merged"} {
		out := filepath.Join(dir, name)
		g.Expect(fileText(t, filepath.Join(out, "report.html"))).To(And(
			ContainSubstring(`aria-label="Timeline"`), Not(ContainSubstring("cannot be read")), Not(ContainSubstring("missing"))), name)
		for _, saved := range savedReport(t, out).Scenarios {
			again := judgedAgain(t, out, saved, &subject.Subject{})
			g.Expect(checksOf(again.Violations)).To(Equal(checksOf(saved.Violations, saved.Waived)), saved.Name)
			g.Expect(again.Verdict).To(BeElementOf(result.Pass, result.Fail), saved.Name)
		}
	}
}

func TestAFrozenSubjectFileAndItsTrafficOpen(t *testing.T) {
	g := NewWithT(t)
	s, err := subject.Load(filepath.Join(frozen, "kubechurn.yaml"))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(s.Waivers).To(ConsistOf(And(HaveField("Finding", "expectation-3b3189"), HaveField("Reason", "not fixed yet"))))
	g.Expect(explore.LoadTraffic(filepath.Join(frozen, "explore", "traffic.json"), s)).To(HaveField("Requests", ConsistOf(
		HaveField("Resource", "configmaps"), HaveField("Resource", "secrets"), HaveField("Resource", "namespaces"))))
}

func TestWhatInitWroteOpens(t *testing.T) {
	g, dir := copyOfFrozen(t)
	marked := filepath.Join(dir, "init", "marked.yaml")
	// This is the user's part: the lines under the marks are valid as they are.
	putFile(t, marked, strings.ReplaceAll(fileText(t, marked), "TODO", "Done"))
	for _, name := range []string{"marked.yaml", "sampled.yaml"} {
		g.Expect(subject.Load(filepath.Join(dir, "init", name))).To(And(
			HaveField("Name", "greeter"), HaveField("Tenant.Probes", ConsistOf(HaveField("Name", "greeting"))),
			HaveField("Processes", ConsistOf(HaveField("Command", ContainElement("./bin/manager"))))), name)
	}
}

func TestAFrozenBenchmarkIsStillABaseline(t *testing.T) {
	g, dir := copyOfFrozen(t)
	exits(t, exitPassed, dir, "report bench")
	g.Expect(fileText(t, filepath.Join(dir, "bench", "report.html"))).To(And(ContainSubstring("<h2>remove</h2>"), ContainSubstring("Cost per tenant")))

	baseline, err := report.ReadBench(filepath.Join(dir, "bench", "bench.json"))
	g.Expect(err).NotTo(HaveOccurred())
	plan := bench.Plan{Subject: &subject.Subject{Name: "reference"}, Tenants: []int{1}, Samples: bench.MinSamples, Metrics: []string{bench.Remove, result.MetricAdd}}
	g.Expect(plan.CheckBaseline(baseline)).To(Succeed())
	g.Expect(plan.Compare(baseline, baseline)).To(And(HaveLen(2), HaveEach(HaveField("Verdict", result.Pass))))
}
