package chart

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

func seconds(from, to int) span {
	return span{time.Duration(from) * time.Second, time.Duration(to) * time.Second}
}

func TestOverstays(t *testing.T) {
	twice := []span{seconds(0, 10), seconds(30, 40)}
	for name, c := range map[string]struct {
		member     []span
		watch      span
		isReported time.Duration
		want       string
	}{
		"closed before the leave":       {twice, seconds(1, 9), 0, "watch 1s-9s"},
		"closed after it":               {twice, seconds(1, 11), 0, "watch 1s-10s closing 10s-11s"},
		"late, but the check let it be": {twice, seconds(1, 35), 0, "watch 1s-10s closing 10s-30s watch 30s-35s"},
		"accused, and closed later":     {twice, seconds(1, 25), 20 * time.Second, "watch 1s-10s leaked 10s-25s"},
		"accused as it closed":          {twice, seconds(1, 25), 25*time.Second + 1, "watch 1s-10s leaked 10s-25s"},
		"leaked through a re-add":       {twice, seconds(1, 60), 50 * time.Second, "watch 1s-10s leaked 10s-1m0s"},
		"innocent beside a leak":        {twice, seconds(1, 11), 20 * time.Second, "watch 1s-10s closing 10s-11s"},
		"opened after the leave":        {twice, seconds(45, 60), 55 * time.Second, "leaked 45s-1m0s"},
		"never a tenant":                {nil, seconds(1, 60), 0, "watch 1s-1m0s"},
	} {
		w := &watch{span: c.watch}
		var reportedAt []time.Duration
		if c.isReported > 0 {
			reportedAt = append(reportedAt, c.isReported)
		}
		(&lane{member: period{spans: c.member}, watches: []*watch{w}}).splitWatches(time.Minute, reportedAt)
		var got []string
		for _, p := range w.pieces {
			got = append(got, fmt.Sprintf("%s %v-%v", p.class, p.from, p.to))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: %v, want %s", name, got, c.want)
		}
	}
}

func TestAxisKeepsOrderAndStretchesShortSteps(t *testing.T) {
	s := &timelineData{end: 10 * time.Second, steps: []step{{at: 0}, {at: time.Millisecond}, {at: time.Millisecond}, {at: 10 * time.Second}}}
	axis := newTimeAxis(s, extent{0, 1000})
	xs := []float64{axis.x(-1), axis.x(time.Millisecond), axis.x(5 * time.Second), axis.x(time.Hour)}
	if !slices.IsSorted(xs) || xs[0] != 0 || xs[1] < 250 || xs[3] != 1000 {
		t.Errorf("positions: %v", xs)
	}
}

func TestThinningKeepsASpike(t *testing.T) {
	points := make([]point, 5000)
	for i := range points {
		points[i] = point{index: i, count: 10}
	}
	points[3333].count = 99
	if kept := thin(points); len(kept) > maxPoints+2 || !slices.Contains(kept, points[3333]) {
		t.Errorf("kept %d points, the highest being %v", len(kept), slices.MaxFunc(kept, byCount))
	}
}

func TestPlotComparesEqualLoadsAndSkipsWhatWasNotCounted(t *testing.T) {
	h := &history.History{End: time.Minute}
	for i, c := range [][2]int{{5, 200}, {0, 20}, {0, 21}, {0, 22}, {9, 400}} {
		sample := &history.Sample{Process: "p", Load: history.Load{Members: c[0]}, Goroutines: []history.Goroutines{{Count: c[1]}}}
		h.Events = append(h.Events, history.Event{At: time.Duration(i), Sample: sample})
	}
	figures := Samples(h, &result.Scenario{})
	if len(figures) != 1 || !slices.ContainsFunc(figures[0].Shapes, func(s Shape) bool { return s.Text == "20 → 22" }) {
		t.Errorf("figures: %+v", figures)
	}
}

func TestOddDataGivesFiniteShapes(t *testing.T) {
	odd := []history.Event{
		{At: -5, Step: &history.Step{}}, {Closed: &history.Closed{Request: 9}}, {Response: &history.Response{Request: 9}},
		{Fault: &history.Fault{Name: "f", Phase: history.Ended}}, {Tenant: &history.Tenant{Namespace: "a", Change: history.Left}},
		{Request: &history.Request{ID: 1, Verb: "watch", Namespace: "a"}}, {Process: &history.ProcessNews{What: history.Exited}}, {},
	}
	marks := []Mark{{Violation: result.Violation{Namespace: "unknown", AtSeconds: 1e30}}}
	figures := Latencies(&result.Bench{Results: []result.Latency{{Metric: "floor"}, {Metric: "add", P50Ms: -1, MaxMs: 1e300}, {Metric: "remove", Tenants: 3}}})
	figures = append(figures, Timeline(&history.History{}, &result.Scenario{}, nil), Timeline(&history.History{Events: odd}, &result.Scenario{}, marks))
	for _, f := range figures {
		if text := fmt.Sprint(f); strings.Contains(text, "NaN") || strings.Contains(text, "Inf") {
			t.Errorf("%s", text)
		}
	}
}
