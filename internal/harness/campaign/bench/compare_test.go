package bench

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/perf/benchfmt"

	"github.com/kubechurn/kubechurn/internal/harness/report"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// frozen is a real run in version 1 of the format, which every later release must still read. Never regenerate it.
func frozen(t *testing.T) *result.Bench {
	t.Helper()
	b, err := report.ReadBench("testdata/v1/bench.json")
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func planOfFrozen() Plan {
	return Plan{Subject: &subject.Subject{Name: "reference"}, Tenants: []int{10}, Samples: MinSamples, Metrics: []string{Remove, Add}}
}

// edit changes every sample of the named metrics.
func edit(b *result.Bench, change func(ms float64) float64, metrics ...string) *result.Bench {
	for _, l := range b.Results {
		for i := range l.SamplesMs {
			if slices.Contains(metrics, l.Metric) {
				l.SamplesMs[i] = change(l.SamplesMs[i])
			}
		}
	}
	return b
}

func without(b *result.Bench, metric string) *result.Bench {
	b.Results = slices.DeleteFunc(b.Results, func(l result.Latency) bool { return l.Metric == metric })
	return b
}

func shortened(b *result.Bench) *result.Bench {
	for i := range b.Results {
		b.Results[i].SamplesMs = b.Results[i].SamplesMs[:MinSamples-1]
	}
	return b
}

func times(factor float64) func(float64) float64 {
	return func(ms float64) float64 { return ms * factor }
}

func TestVerdicts(t *testing.T) {
	delayed := func(ms float64) float64 { return ms + 2 }
	for name, c := range map[string]struct {
		after *result.Bench
		want  result.Verdict
	}{
		"the same":                 {frozen(t), result.Pass},
		"removal 2 ms later":       {edit(frozen(t), delayed, Remove), result.Fail},
		"adds twice as slow":       {edit(frozen(t), times(2), Add), result.Fail},
		"a slower machine":         {edit(frozen(t), times(3), result.MetricFloor, Remove, Add), result.Pass},
		"only the floor is faster": {edit(frozen(t), times(0.5), result.MetricFloor), result.Fail},
		"faster":                   {edit(frozen(t), times(0.5), Remove, Add), result.Pass},
		"within the tolerance":     {edit(frozen(t), times(1.1), Remove), result.Pass},
		"a metric has vanished":    {without(frozen(t), Remove), result.Inconclusive},
		"vanished and slower":      {without(edit(frozen(t), times(2), Add), Remove), result.Fail},
		"no floor":                 {without(frozen(t), result.MetricFloor), result.Inconclusive},
		"too few samples":          {shortened(frozen(t)), result.Inconclusive},
		"nothing":                  {&result.Bench{}, result.Inconclusive},
	} {
		NewWithT(t).Expect(Verdict(planOfFrozen().Compare(frozen(t), c.after))).To(Equal(c.want), name)
	}
	NewWithT(t).Expect(Verdict(planOfFrozen().Compare(&result.Bench{}, frozen(t)))).To(Equal(result.Inconclusive), "no common row")
}

func TestAHigherMedianAmidScatterIsNoRegression(t *testing.T) {
	g := NewWithT(t)
	random := rand.New(rand.NewPCG(1, 2))
	scattered := func() *result.Bench {
		return edit(frozen(t), func(float64) float64 { return 1 + 100*random.ExpFloat64() }, Remove)
	}
	beyondTolerance, alarms := 0, 0
	for range 100 {
		remove := planOfFrozen().Compare(scattered(), scattered())[0]
		if remove.After > remove.Before*(1+tolerance) {
			beyondTolerance++
		}
		if remove.Verdict == result.Fail {
			alarms++
		}
	}
	g.Expect(beyondTolerance).To(BeNumerically(">", 10))
	g.Expect(alarms).To(BeNumerically("<=", 1))
}

func TestAnEarlierRunThatCannotBeComparedIsRefused(t *testing.T) {
	g := NewWithT(t)
	g.Expect(planOfFrozen().CheckBaseline(frozen(t))).To(Succeed())
	for want, spoil := range map[string]func(*Plan, *result.Bench){
		`it measured "other"`: func(_ *Plan, b *result.Bench) { b.Subject = "other" },
		"incomplete":          func(_ *Plan, b *result.Bench) { b.Error = "interrupted" },
		"--http1":             func(p *Plan, _ *result.Bench) { p.HTTP1 = true },
		"--samples 20":        func(p *Plan, _ *result.Bench) { p.Samples = 19 },
		"no row":              func(p *Plan, _ *result.Bench) { p.Tenants = []int{11} },
		"has 19 samples":      func(_ *Plan, b *result.Bench) { shortened(b) },
		"not positive":        func(_ *Plan, b *result.Bench) { edit(b, times(0), result.MetricFloor) },
	} {
		plan, earlier := planOfFrozen(), frozen(t)
		spoil(&plan, earlier)
		g.Expect(plan.CheckBaseline(earlier)).To(MatchError(ContainSubstring(want)))
	}
}

func TestPercentilesAreByNearestRank(t *testing.T) {
	var took []time.Duration
	for _, i := range rand.Perm(200) {
		took = append(took, time.Duration(i+1)*ms)
	}
	l := summarize(Remove, result.OfSubject, 10, took)
	NewWithT(t).Expect([]float64{l.P50Ms, l.P90Ms, l.P99Ms, l.MaxMs}).To(Equal([]float64{100, 180, 198, 200}))
}

func TestBenchstatCanReadEverySample(t *testing.T) {
	g := NewWithT(t)
	b := frozen(t)
	seconds := map[string][]float64{}
	for reader := benchfmt.NewReader(bytes.NewReader(GoFormat(b)), "bench.txt"); reader.Scan(); {
		line, ok := reader.Result().(*benchfmt.Result)
		g.Expect(ok).To(BeTrue(), "%v", reader.Result())
		if value, ok := line.Value("sec/op"); ok {
			seconds[line.Name.String()] = append(seconds[line.Name.String()], value)
		}
	}
	row, _ := find(b, RemoveByDeletion, result.OfSubject, 10)
	g.Expect(seconds).To(HaveLen(len(b.Results)))
	g.Expect(seconds["RemoveByDeletion/of=subject/tenants=10"]).To(HaveLen(row.Samples))
	g.Expect(seconds["RemoveByDeletion/of=subject/tenants=10"][0]).To(BeNumerically("~", row.SamplesMs[0]/1000, 1e-9))
}
