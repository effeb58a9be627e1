package chart

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/report/plain"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

const (
	maxPoints       = 120
	maxPlottedProcs = 6
	plotWidth       = 548
	plotHeight      = 150
)

// point is one sample's count. Its index is its place among the samples of its process.
type point struct {
	index, count int
	at           time.Duration
	load         history.Load
}

// Samples plots each process's goroutines and descriptors. A count that a check reported as a leak is drawn in red.
func Samples(h *history.History, s *result.Scenario) []Figure {
	goroutines, descriptors := countSamples(h)
	isReported := func(check, process string) bool {
		return slices.ContainsFunc(slices.Concat(s.Violations, s.Waived), func(v result.Violation) bool {
			return v.Check == check && (v.Process == history.ProcessOf(process) || v.Process == "")
		})
	}
	all := maps.Clone(goroutines)
	maps.Copy(all, descriptors)
	var figures []Figure
	omitted := 0
	for i, process := range slices.Sorted(maps.Keys(all)) {
		goroutinesLeak, descriptorsLeak := isReported(check.GoroutineLeak, process), isReported(check.FDLeak, process)
		if i >= maxPlottedProcs && !goroutinesLeak && !descriptorsLeak {
			omitted++
			continue
		}
		if points := goroutines[process]; len(points) > 1 {
			figures = append(figures, plot("Goroutines of "+process, points, goroutinesLeak))
		}
		if points := descriptors[process]; len(points) > 1 {
			figures = append(figures, plot("Descriptors of "+process, points, descriptorsLeak))
		}
	}
	if omitted > 0 && len(figures) > 0 {
		last := &figures[len(figures)-1]
		last.LeftOut = append(last.LeftOut, plain.Count(omitted, "more process is", "more processes are")+" not plotted")
	}
	return figures
}

func countSamples(h *history.History) (goroutines, descriptors map[string][]point) {
	goroutines, descriptors = map[string][]point{}, map[string][]point{}
	end := judgedUntil(h)
	for _, e := range h.Events {
		if e.Sample == nil || e.At > end {
			continue
		}
		// A live process has at least one of each, so none means that they were not counted.
		add := func(series map[string][]point, count int) {
			if points := series[e.Sample.Process]; count > 0 {
				series[e.Sample.Process] = append(points, point{len(points), count, e.At, e.Sample.Load})
			}
		}
		stacks, open := 0, 0
		for _, g := range e.Sample.Goroutines {
			stacks += g.Count
		}
		for _, d := range e.Sample.Descriptors {
			open += d.Count
		}
		add(goroutines, stacks)
		add(descriptors, open)
	}
	return goroutines, descriptors
}

// plot draws a line through the samples that were taken under the most common load, since only those can be compared.
// The axis does not start at 0, so that one goroutine a cycle shows beside hundreds that belong there.
func plot(title string, points []point, isReported bool) Figure {
	const left, right, top, bottom = 46, plotWidth - 14, 34, plotHeight - 26
	f := Figure{Title: plain.Line(title), Width: plotWidth, Height: plotHeight}
	alike, unlike := splitByLoad(points)
	low, high := slices.MinFunc(points, byCount).count, slices.MaxFunc(points, byCount).count
	if high-low < 4 {
		low, high = max(low-2, 0), high+2
	}
	x := func(p point) float64 { return left + (right-left)*float64(p.index)/float64(len(points)-1) }
	y := func(count int) float64 { return bottom - (bottom-top)*float64(count-low)/float64(high-low) }
	for _, count := range []int{low, (low + high) / 2, high} {
		f.path("grid", horizontal(left, right, y(count)), "")
		f.text("row", left-8, y(count)+4, fmt.Sprint(count), 7)
	}
	line, dots, greyDots := "", "", ""
	for _, p := range thin(alike) {
		line, dots = fmt.Sprintf("%sL%g %g", line, round(x(p)), round(y(p.count))), dots+dot(x(p), y(p.count))
	}
	for _, p := range thin(unlike) {
		greyDots += dot(x(p), y(p.count))
	}
	tone := ""
	if isReported {
		tone = " bad"
	}
	f.path("sample unlike", greyDots, "samples under another load")
	f.path("trend"+tone, "M"+line[1:], "")
	if len(alike) <= maxPoints/2 {
		f.path("sample"+tone, dots, "")
	}
	f.text("lane", 0, 16, title, 48)
	f.text("change"+tone, right, 16, fmt.Sprintf("%d → %d", alike[0].count, alike[len(alike)-1].count), 24)
	f.text("aside", left, plotHeight-8, plain.Seconds(points[0].at.Seconds()), 10)
	f.text("row", right, plotHeight-8, plain.Seconds(points[len(points)-1].at.Seconds()), 10)
	caption := fmt.Sprintf("%d samples", len(points))
	if len(unlike) > 0 {
		caption += "; grey ones under another load"
	}
	f.text("tick", (left+right)/2, plotHeight-8, caption, 60)
	if len(alike) > maxPoints || len(unlike) > maxPoints {
		f.LeftOut = append(f.LeftOut, "only the lowest and highest of neighbouring samples are drawn")
	}
	return f
}

func byCount(a, b point) int { return a.count - b.count }

// splitByLoad separates the samples under the most common load from the others. If no two have the same load, it takes
// all as alike.
func splitByLoad(points []point) (alike, unlike []point) {
	seen := map[history.Load]int{}
	commonest := points[0].load
	for _, p := range points {
		if seen[p.load]++; seen[p.load] > seen[commonest] {
			commonest = p.load
		}
	}
	for _, p := range points {
		if p.load == commonest || seen[commonest] == 1 {
			alike = append(alike, p)
		} else {
			unlike = append(unlike, p)
		}
	}
	return alike, unlike
}

// thin reduces the points to about maxPoints. It keeps the lowest and highest of each stretch, so that no spike is
// lost.
func thin(points []point) []point {
	if len(points) <= maxPoints {
		return points
	}
	kept := []point{points[0], points[len(points)-1]}
	for stretch := range slices.Chunk(points, 2*len(points)/maxPoints+1) {
		kept = append(kept, slices.MinFunc(stretch, byCount), slices.MaxFunc(stretch, byCount))
	}
	slices.SortFunc(kept, func(a, b point) int { return a.index - b.index })
	return slices.Compact(kept)
}
