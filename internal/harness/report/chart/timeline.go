package chart

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/report/plain"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

const (
	fullWidth  = 1120
	plotLeft   = 230
	plotRight  = 1040
	stepsBand  = 104
	rowHeight  = 14
	labelRoom  = 34
	maxLanes   = 8
	maxFaults  = 6
	clockPitch = 56
	// Past maxCrowdedSteps, the steps' names are only samples, and a few will do.
	maxCrowdedSteps = 70
)

// Mark is a violation to point at.
type Mark struct {
	result.Violation
	// Label is its number in the page, and Link the ID of its description.
	Label, Link string
	Waived      bool
}

func (m Mark) at() time.Duration { return time.Duration(m.AtSeconds * float64(time.Second)) }

type timeline struct {
	Figure
	data *timelineData
	axis timeAxis
	// y is the top of the next row.
	y float64
	// laneY is the middle of the heading under which each namespace is drawn.
	laneY map[string]float64
}

// Timeline draws the judged part of a scenario, with a lane for each namespace.
func Timeline(h *history.History, s *result.Scenario, marks []Mark) Figure {
	t := &timeline{Figure: Figure{Title: "Timeline", Width: fullWidth}, data: readTimelineData(h), y: stepsBand, laneY: map[string]float64{}}
	t.axis = newTimeAxis(t.data, extent{plotLeft, plotRight})
	reportedAt := map[string][]time.Duration{}
	for _, v := range slices.Concat(s.Violations, s.Waived) {
		if v.Check == check.WatchLeak {
			reportedAt[v.Namespace] = append(reportedAt[v.Namespace], Mark{Violation: v}.at())
		}
	}
	for _, l := range t.data.lanes {
		l.splitWatches(t.data.end, reportedAt[l.name])
	}
	t.data.cluster.splitWatches(t.data.end, nil)

	t.drawFaults()
	t.drawLanes(marks)
	t.drawProcesses()
	t.path("rule", horizontal(0, fullWidth, t.y), "")
	t.drawSteps(marks)
	t.drawClock()
	t.drawMarks(marks)
	t.Height = math.Ceil(t.y + 22)
	return t.Figure
}

// heading starts a group of rows, and returns the middle of its own row.
func (t *timeline) heading(class, name string) float64 {
	t.path("rule", horizontal(0, fullWidth, t.y), "")
	t.text(class, 0, t.y+17, name, labelRoom-5)
	t.y += 24
	return t.y - 11
}

func (t *timeline) label(class, text string) {
	t.text(class, plotLeft-10, t.y+10, text, labelRoom)
}

func (t *timeline) bars(class string, spans []span, y, height float64, tip string) {
	t.path(class, boxes(t.axis.extents(spans), y, height, 2), tip)
}

// dots draws a dot for each instant, but skips one that would mostly cover the one before.
func (t *timeline) dots(class string, instants []span, y float64, tip string) {
	xs := make([]float64, len(instants))
	for i, s := range instants {
		xs[i] = t.axis.x(s.from)
	}
	slices.Sort(xs)
	path, last := "", math.Inf(-1)
	for _, x := range xs {
		if x >= last+7 {
			path, last = path+dot(x, y), x
		}
	}
	t.path(class, path, tip)
}

func (t *timeline) drawFaults() {
	faults := t.data.faults
	if len(faults) == 0 {
		return
	}
	if len(faults) > maxFaults {
		rest := &fault{name: fmt.Sprintf("%d other faults", len(faults)-maxFaults+1)}
		for _, f := range faults[maxFaults-1:] {
			rest.armed.spans, rest.hits = append(rest.armed.spans, f.armed.spans...), append(rest.hits, f.hits...)
		}
		faults = append(faults[:maxFaults-1:maxFaults-1], rest)
		t.LeftOut = append(t.LeftOut, rest.name+" share a row")
	}
	t.heading("lane", "faults")
	t.y -= 4
	for _, f := range faults {
		name := f.name
		if f.effect != "" {
			name += " (" + f.effect + ")"
		}
		hits := plain.Count(len(f.hits), "hit", "hits")
		t.label("row", name)
		t.bars("armed", f.armed.spans, t.y+1, 11, name+" is armed "+scope(f))
		t.bars("hit", f.hits, t.y+1, 11, name+": "+hits)
		t.text("aside", plotRight+8, t.y+10, hits, 14)
		t.y += rowHeight
	}
	t.y += 6
}

func scope(f *fault) string {
	if f.namespace == "" {
		return "for any namespace"
	}
	return "for " + f.namespace
}

// drawProcesses shows what became of processes after their first start.
func (t *timeline) drawProcesses() {
	byFact := map[history.ProcessFact][]span{}
	for _, news := range t.data.processes {
		byFact[news.What] = append(byFact[news.What], instant(news.at))
	}
	facts := []history.ProcessFact{history.Killed, history.Terminated, history.Exited, history.Panicked, history.Raced}
	facts = slices.DeleteFunc(facts, func(fact history.ProcessFact) bool { return byFact[fact] == nil })
	if len(facts) == 0 {
		return
	}
	t.heading("lane", "processes")
	t.y -= 4
	for _, fact := range append(facts, history.Ready) {
		class := "unmet"
		switch fact {
		case history.Ready:
			class = "met"
		case history.Killed, history.Terminated:
			class = "killed"
		}
		t.label("row", string(fact))
		t.dots(class, byFact[fact], t.y+7, string(fact))
		t.y += rowHeight
	}
	t.y += 6
}

// drawSteps names as many steps as fit, beginning with those in which a promise was broken.
func (t *timeline) drawSteps(marks []Mark) {
	pitch := 24.0
	if len(t.data.steps) > maxCrowdedSteps {
		pitch *= 3
	}
	var taken []float64
	grid := ""
	place := func(class string, s step) {
		x := t.axis.x(s.at)
		if slices.ContainsFunc(taken, func(other float64) bool { return math.Abs(other-x) < pitch }) {
			return
		}
		taken, grid = append(taken, x), grid+vertical(x, stepsBand-5, t.y+4)
		// A slanted label near the right edge has less room.
		room := min(32, int((fullWidth-x)/5.8))
		t.text(class, x+2, stepsBand-7, fmt.Sprintf("%d %s", s.Number, s.Text), room).Slanted = true
	}
	for _, s := range t.data.steps {
		if slices.ContainsFunc(marks, func(m Mark) bool { return m.Step == s.Number && !m.Waived }) {
			place("step bad", s)
		}
	}
	for _, s := range t.data.steps {
		place("step", s)
	}
	if total := len(t.data.steps); len(taken) < total {
		t.LeftOut = append(t.LeftOut, fmt.Sprintf("%d of %d steps are named", len(taken), total))
	}
	t.text("lane", 0, stepsBand-8, "steps", labelRoom)
	t.Shapes = slices.Insert(t.Shapes, 0, Shape{Class: "grid", Path: grid + vertical(plotRight, stepsBand, t.y+4)})
}

func (t *timeline) drawClock() {
	last := math.Inf(-1)
	for _, at := range t.axis.knots {
		if x := t.axis.x(at); at == t.data.end || x >= last+clockPitch && x <= plotRight-clockPitch {
			t.text("tick", x, t.y+16, plain.Seconds(at.Seconds()), 10)
			last = x
		}
	}
}

func (t *timeline) drawMarks(marks []Mark) {
	const pitch = 20
	var badges [][2]float64
	for _, m := range marks {
		class := "violation"
		if m.Waived {
			class += " waived"
		}
		x := t.axis.x(m.at())
		t.path(class+" when", vertical(x, stepsBand, t.y), "")
		y, ok := t.laneY[m.Namespace]
		if !ok {
			y = t.laneY[""]
		}
		inwards := math.Copysign(pitch, (plotLeft+plotRight)/2-x)
		for slices.ContainsFunc(badges, func(b [2]float64) bool { return b[1] == y && math.Abs(b[0]-x) < pitch }) {
			x += inwards
		}
		badges = append(badges, [2]float64{x, y})
	}
	for i, m := range marks {
		class := "violation badge"
		if m.Waived {
			class += " waived"
		}
		t.path(class, dot(badges[i][0], badges[i][1]), m.Check+": "+m.Message)
		t.Shapes[len(t.Shapes)-1].Link = m.Link
		t.text("number", badges[i][0], badges[i][1]+4, m.Label, 3)
	}
}
