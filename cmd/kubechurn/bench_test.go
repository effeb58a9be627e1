package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/campaign/bench"
	"github.com/kubechurn/kubechurn/internal/harness/report"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/longtest"
)

// earlierBench is a run whose removals took that many times its floor.
func earlierBench(t *testing.T, subject string, overFloor float64) string {
	t.Helper()
	data, err := json.Marshal(result.Bench{Version: 1, Subject: subject, Results: []result.Latency{
		{Metric: result.MetricFloor, Of: result.OfWatch, Tenants: 1, SamplesMs: slices.Repeat([]float64{1}, bench.MinSamples)},
		{Metric: bench.Remove, Of: result.OfSubject, Tenants: 1, SamplesMs: slices.Repeat([]float64{overFloor}, bench.MinSamples)},
	}})
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestBenchRefusesBadInputBeforeItWritesAnything(t *testing.T) {
	t.Parallel()
	g, dir := NewWithT(t), t.TempDir()
	putFile(t, filepath.Join(dir, "other.json"), earlierBench(t, "other", 1))
	putFile(t, filepath.Join(dir, "newer.json"), `{"version": 2, "results": []}`)
	for want, args := range map[string][]string{
		"--tenants: want whole numbers": {"--tenants=10,0"},
		`--metrics "remove,nope"`:       {"--metrics=remove,nope"},
		"[baselines bug]":               {"--baselines", "--bug=track-only"},
		"--compare needs a value":       {"--compare="},
		"missing.json":                  {"--compare=missing.json"},
		"version 2":                     {"--compare=newer.json"},
		`it measured "other"`:           {"--compare=other.json"},
	} {
		status, output := runKubechurn(t, dir, append([]string{"bench"}, args...)...)
		g.Expect(status).To(Equal(exitBadInput), output)
		g.Expect(output).To(ContainSubstring(want))
	}
	g.Expect(os.ReadDir(dir)).To(HaveLen(2))
}

// No removal takes a millionth of the floor, so the verdict does not depend on the machine.
func TestBenchKeepsABaselineInItsOwnFolder(t *testing.T) {
	longtest.Mark(t)
	t.Parallel()
	g, dir := NewWithT(t), t.TempDir()
	saved := filepath.Join(dir, "out", "bench.json")
	putFile(t, saved, earlierBench(t, "reference", 1e-6))
	status, output := runKubechurn(t, dir, "bench", "--tenants=1", "--samples=20", "--metrics=remove,cost", "--out=out", "--compare="+saved)
	g.Expect(status).To(Equal(exitViolation), output)
	g.Expect(output).To(MatchRegexp(`(?m)^1 +remove .* fail$`))

	g.Expect(fileText(t, saved)).To(Equal(earlierBench(t, "reference", 1e-6)))
	exits(t, exitViolation, dir, "report out")

	b, err := report.ReadBench(filepath.Join(dir, "out", "bench-new.json"))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(b.Kubernetes).To(HavePrefix("v1."))
	g.Expect(b.Error).To(BeEmpty())
	g.Expect(b.Results).To(HaveExactElements(
		And(HaveField("Metric", "floor"), HaveField("Of", "watch"), HaveField("Samples", 20)),
		And(HaveField("Metric", "remove"), HaveField("Of", "subject"), HaveField("Samples", 20)),
	))
	g.Expect(b.Costs).To(ConsistOf(HaveField("WatchesPerTenant", 7.0)))
	g.Expect(fileText(t, filepath.Join(dir, "out", "bench.txt"))).To(ContainSubstring("BenchmarkRemove/of=subject/tenants=1 1 "))
	g.Expect(fileText(t, filepath.Join(dir, "out", "report.html"))).To(ContainSubstring("Cost per tenant"))
}

func TestAnInterruptedBenchmarkIsNoSuccessWhenDrawnAgain(t *testing.T) {
	t.Parallel()
	g, dir := NewWithT(t), t.TempDir()
	putFile(t, filepath.Join(dir, "bench.json"), earlierBench(t, "reference", 1))
	exits(t, exitPassed, dir, "report .")
	exits(t, exitBadInput, dir, "run missing.yaml --out .")
	g.Expect(exits(t, exitBadInput, dir, "report .")).To(ContainSubstring("has no verdict"))
	exits(t, exitPassed, dir, "report bench.json")
	editFile(t, filepath.Join(dir, "bench.json"), `"subject":"reference"`, `"subject":"reference","error":"interrupted"`)
	g.Expect(exits(t, exitInconclusive, dir, "report bench.json")).To(ContainSubstring("interrupted"))
}

func TestBenchBaselinesAreTheReferenceWithAnotherFlag(t *testing.T) {
	g := NewWithT(t)
	flags := benchFlags{tenants: []int{1}, metrics: bench.Metrics(), baselines: true}
	plan, err := flags.plan(benchCommand())
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(plan.Baselines).To(HaveExactElements(HaveField("Of", "client-go"), HaveField("Of", "controller-runtime")))
	for _, b := range plan.Baselines {
		g.Expect(b.Subject.Processes[0].Command).To(Equal(append(slices.Clone(plan.Subject.Processes[0].Command), "--baseline="+b.Of)))
	}
}
