package bench

import (
	"bytes"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/report/chart"
	"github.com/kubechurn/kubechurn/internal/harness/report/plain"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

func summarize(metric, of string, tenants int, took []time.Duration) result.Latency {
	l := result.Latency{Metric: metric, Of: of, Tenants: tenants, Samples: len(took)}
	for _, d := range took {
		l.SamplesMs = append(l.SamplesMs, float64(max(d.Microseconds(), 1))/1000)
	}
	l.P50Ms, l.P90Ms = percentile(l.SamplesMs, 50), percentile(l.SamplesMs, 90)
	l.P99Ms, l.MaxMs = percentile(l.SamplesMs, 99), percentile(l.SamplesMs, 100)
	return l
}

// percentile is by nearest rank, so it is always one of the samples.
func percentile(samples []float64, percent int) float64 {
	return slices.Sorted(slices.Values(samples))[(len(samples)*percent+99)/100-1]
}

func find(b *result.Bench, metric, of string, tenants int) (result.Latency, bool) {
	for _, l := range b.Results {
		if l.Metric == metric && l.Of == of && l.Tenants == tenants {
			return l, true
		}
	}
	return result.Latency{}, false
}

// GoFormat renders a run for benchstat, with a line for each sample.
func GoFormat(b *result.Bench) []byte {
	var out bytes.Buffer
	fmt.Fprintf(&out, "goos: %s\ngoarch: %s\nsubject: %s\n", runtime.GOOS, runtime.GOARCH, plain.Line(b.Subject))
	if b.Kubernetes != "" {
		// As a key, it would keep benchstat from comparing two versions.
		fmt.Fprintln(&out, "# Kubernetes", plain.Line(b.Kubernetes))
	}
	for _, l := range b.Results {
		for _, ms := range l.SamplesMs {
			fmt.Fprintf(&out, "Benchmark%s/of=%s/tenants=%d 1 %.0f ns/op\n", camel(l.Metric), l.Of, l.Tenants, ms*1e6)
		}
	}
	for _, c := range b.Costs {
		units := []string{"goroutines/tenant", "descriptors/tenant", "watches/tenant", "B/tenant", "sec/join-all"}
		for i, value := range []float64{c.GoroutinesPerTenant, c.DescriptorsPerTenant, c.WatchesPerTenant, c.MemoryKBPerTenant * 1024, c.JoinAllSeconds} {
			if value > 0 {
				fmt.Fprintf(&out, "BenchmarkCost/of=%s/tenants=%d 1 %g %s\n", c.Of, c.Tenants, value, units[i])
			}
		}
	}
	return out.Bytes()
}

func camel(metric string) string {
	var name strings.Builder
	for word := range strings.SplitSeq(metric, "-") {
		name.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	return name.String()
}

// Print writes a run as tables for a terminal.
func Print(w io.Writer, b *result.Bench) {
	table, n := newTable(w), chart.Number
	if len(b.Results) > 0 {
		fmt.Fprintln(table, "\ntenants\tmetric\tof\tsamples\tp50 ms\tp90 ms\tp99 ms\tmax ms\tp50/floor\tp99/floor")
	}
	for _, l := range b.Results {
		var p50, p99 float64
		if floor, ok := find(b, b.FloorOf(l.Metric), result.OfWatch, l.Tenants); ok {
			p50, p99 = l.P50Ms/floor.P50Ms, l.P99Ms/floor.P99Ms
		}
		fmt.Fprintf(table, "%d\t%s\t%s\t%d\t%s\t%s\t%s\t%s\t%s\t%s\n",
			l.Tenants, l.Metric, l.Of, l.Samples, n(l.P50Ms), n(l.P90Ms), n(l.P99Ms), n(l.MaxMs), n(p50), n(p99))
	}
	if len(b.Costs) > 0 {
		fmt.Fprintln(table, "\ntenants\tcost of each to\tgoroutines\tdescriptors\twatches\tmemory KiB\tall joined in s")
	}
	for _, c := range b.Costs {
		fmt.Fprintf(table, "%d\t%s\t%s\t%s\t%s\t%s\t%s\n", c.Tenants, c.Of,
			n(c.GoroutinesPerTenant), n(c.DescriptorsPerTenant), n(c.WatchesPerTenant), n(c.MemoryKBPerTenant), n(c.JoinAllSeconds))
	}
	_ = table.Flush()
	if b.Kubernetes != "" {
		fmt.Fprintln(w, "Kubernetes:", plain.Line(b.Kubernetes))
	}
	for _, note := range b.Notes {
		fmt.Fprintln(w, "Note:", plain.Line(note))
	}
}

func newTable(w io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(w, 0, 0, 2, ' ', 0) }
