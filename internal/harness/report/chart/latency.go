package chart

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/kubechurn/kubechurn/internal/harness/report/plain"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

const (
	latencyRight = 800
	latencyRow   = 24
	// The axis is logarithmic, so it has to stop somewhere.
	minMs, maxMs = 0.01, 1e7
)

// Latencies makes a figure for each metric, in which every number of tenants has its floor above the implementations.
func Latencies(b *result.Bench) []Figure {
	var metrics []string
	for _, l := range b.Results {
		if l.Of != result.OfWatch && !slices.Contains(metrics, l.Metric) {
			metrics = append(metrics, l.Metric)
		}
	}
	if len(metrics) == 0 && len(b.Results) > 0 {
		metrics = []string{result.MetricFloor}
	}
	figures := make([]Figure, len(metrics))
	for i, metric := range metrics {
		figures[i] = latencyFigure(metric, rowsOf(b, metric))
	}
	return figures
}

// rowsOf sorts a metric's results and their floors by tenants.
func rowsOf(b *result.Bench, metric string) []result.Latency {
	rows := slices.DeleteFunc(slices.Clone(b.Results), func(l result.Latency) bool {
		needed := slices.ContainsFunc(b.Results, func(other result.Latency) bool { return other.Metric == metric && other.Tenants == l.Tenants })
		return l.Metric != metric && (l.Metric != b.FloorOf(metric) || !needed)
	})
	rank := func(l result.Latency) int {
		return slices.Index([]bool{l.Of == result.OfWatch, l.Of == result.OfSubject, true}, true)
	}
	slices.SortStableFunc(rows, func(a, b result.Latency) int {
		if a.Tenants != b.Tenants {
			return a.Tenants - b.Tenants
		}
		return rank(a) - rank(b)
	})
	return rows
}

type latencyPlot struct {
	Figure
	low, high float64
	y         float64
}

func latencyFigure(metric string, rows []result.Latency) Figure {
	const top = 24
	p := &latencyPlot{Figure: Figure{Title: plain.Line(metric), Width: fullWidth}, low: maxMs, high: minMs, y: top}
	for _, l := range rows {
		for _, ms := range append([]float64{l.P50Ms, l.P90Ms, l.P99Ms, l.MaxMs}, l.SamplesMs...) {
			if ms > 0 {
				p.low, p.high = min(p.low, max(ms, minMs)), max(p.high, min(ms, maxMs))
			}
		}
	}
	if p.low > p.high {
		p.low, p.high = 1, 10
	}
	p.low, p.high = p.low/1.2, p.high*1.2
	p.columns("row", 16, "p50", "p90", "p99", "max", "p50 ÷ floor")
	for len(rows) > 0 {
		n := 1
		for n < len(rows) && rows[n].Tenants == rows[0].Tenants {
			n++
		}
		p.drawGroup(rows[:n])
		rows = rows[n:]
	}
	p.path("rule", horizontal(0, fullWidth, p.y), "")
	p.drawScale(top)
	p.Height = p.y + 22
	return p.Figure
}

func (p *latencyPlot) x(ms float64) float64 {
	return plotLeft + (latencyRight-plotLeft)*math.Log(min(max(ms, p.low), p.high)/p.low)/math.Log(p.high/p.low)
}

func (p *latencyPlot) columns(class string, y float64, cells ...string) {
	for i, x := range []float64{860, 918, 976, 1034, fullWidth - 2} {
		p.text(class, x, y, cells[i], 12)
	}
}

func (p *latencyPlot) drawGroup(rows []result.Latency) {
	p.path("rule", horizontal(0, fullWidth, p.y), "")
	p.text("lane", 0, p.y+20, plain.Count(rows[0].Tenants, "tenant", "tenants"), 14)
	floor, bottom := 0.0, p.y+latencyRow*float64(len(rows))+8
	if rows[0].Of == result.OfWatch {
		floor = rows[0].P50Ms
		p.path("below-floor", box(plotLeft, p.y, p.x(floor)-plotLeft, bottom-p.y), "faster than the floor's median")
		p.path("floor-line", vertical(p.x(floor), p.y, bottom), "")
	}
	for i, l := range rows {
		p.drawRow(l, p.y+4+latencyRow*(float64(i)+0.5), floor)
	}
	p.y = bottom
}

func (p *latencyPlot) drawRow(l result.Latency, y, floor float64) {
	name, tone, ratio := l.Of, "baseline", ""
	if floor > 0 {
		ratio = fmt.Sprintf("%.2f×", l.P50Ms/floor)
	}
	switch l.Of {
	case result.OfWatch:
		name, tone, ratio = "floor", "floor", ""
	case result.OfSubject:
		tone = "subject"
	}
	ticks := make([]extent, len(l.SamplesMs))
	for i, ms := range l.SamplesMs {
		ticks[i] = extent{p.x(ms), p.x(ms)}
	}
	tip := fmt.Sprintf("%s: %s", name, plain.Count(l.Samples, "sample", "samples"))
	p.text("value", plotLeft-10, y+4, name, 20)
	p.path("rug "+tone, boxes(ticks, y-8, 16, 1), tip)
	p.path("whisker "+tone, horizontal(p.x(l.P50Ms), p.x(l.P99Ms), y)+vertical(p.x(l.P99Ms), y-5, y+5), tip)
	p.path("bulk "+tone, horizontal(p.x(l.P50Ms), p.x(max(l.P90Ms, l.P50Ms)), y), tip)
	p.path("median "+tone, dot(p.x(l.P50Ms), y), tip)
	p.columns("value", y+4, Number(l.P50Ms), Number(l.P90Ms), Number(l.P99Ms), Number(l.MaxMs), ratio)
}

func (p *latencyPlot) drawScale(top float64) {
	factors := []float64{1, 2, 5}
	if p.high/p.low > 1e3 {
		factors = factors[:1]
	}
	grid := ""
	for decade := -2; decade <= 7; decade++ {
		for _, factor := range factors {
			if ms := factor * math.Pow10(decade); ms >= p.low && ms <= p.high {
				grid += vertical(p.x(ms), top, p.y+4)
				p.text("tick", p.x(ms), p.y+16, strconv.FormatFloat(ms, 'f', -1, 64)+" ms", 12)
			}
		}
	}
	if grid != "" {
		p.Shapes = slices.Insert(p.Shapes, 0, Shape{Class: "grid", Path: grid})
	}
}

// Number formats a measurement to about three digits, and one that was not taken as a dash.
func Number(value float64) string {
	switch size := math.Abs(value); {
	case size == 0:
		return "–"
	case size < 10:
		return fmt.Sprintf("%.2f", value)
	case size < 100:
		return fmt.Sprintf("%.1f", value)
	}
	return fmt.Sprintf("%.0f", value)
}
