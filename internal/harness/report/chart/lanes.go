package chart

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/report/plain"
)

const (
	maxWatchRows = 14
	// maxTracks bounds the watches of one row that are drawn side by side.
	maxTracks = 6
)

func (t *timeline) drawLanes(marks []Mark) {
	lanes, others := chooseLanes(t.data.lanes, marks)
	for _, l := range lanes {
		t.laneY[l.name] = t.drawLane(l, maxTracks)
	}
	if len(others) > 0 {
		shared := sharedLane(others)
		y := t.drawLane(shared, 1)
		for _, l := range others {
			t.laneY[l.name] = y
		}
		t.LeftOut = append(t.LeftOut, shared.name+" share a lane")
	}
	t.laneY[""] = t.drawLane(t.data.cluster, maxTracks)
}

// chooseLanes gives a lane of their own to the namespaces where the most went wrong.
func chooseLanes(all []*lane, marks []Mark) (own, others []*lane) {
	ranks := map[*lane]int{}
	for _, l := range all {
		marked := slices.ContainsFunc(marks, func(m Mark) bool { return m.Namespace == l.name })
		ranks[l] = slices.Index([]bool{marked, l.leaks(), len(l.unmet) > 0, len(l.hits) > 0, len(l.member.spans) > 0, true}, true)
	}
	sorted := slices.SortedStableFunc(slices.Values(all), func(a, b *lane) int { return ranks[a] - ranks[b] })
	if len(sorted) <= maxLanes {
		return sorted, nil
	}
	// With this many namespaces, a few are enough to show what the rest are like.
	return sorted[:maxLanes/2], sorted[maxLanes/2:]
}

func sharedLane(lanes []*lane) *lane {
	shared := &lane{name: fmt.Sprintf("%d other namespaces", len(lanes))}
	for _, l := range lanes {
		shared.member.spans = append(shared.member.spans, l.member.spans...)
		shared.terminating.spans = append(shared.terminating.spans, l.terminating.spans...)
		shared.watches = append(shared.watches, l.watches...)
		shared.requests = append(shared.requests, l.requests...)
		shared.errors = append(shared.errors, l.errors...)
		shared.hits = append(shared.hits, l.hits...)
		shared.met = append(shared.met, l.met...)
		shared.unmet = append(shared.unmet, l.unmet...)
	}
	return shared
}

// drawLane draws a lane, and returns the y of the middle of its heading.
func (t *timeline) drawLane(l *lane, tracks int) float64 {
	class := "lane"
	if l.leaks() {
		class += " bad"
	}
	middle := t.heading(class, l.name)
	t.bars("member", l.member.spans, middle-7, 14, l.name+": a tenant")
	t.bars("terminating", l.terminating.spans, middle-7, 14, l.name+": being deleted")
	t.dots("met", l.met, middle, "as expected")
	t.dots("unmet", l.unmet, middle, "not as expected")
	for _, row := range t.watchRows(l) {
		t.drawWatches(row, tracks)
	}
	if len(l.requests) > 0 {
		t.label("row", "requests")
		t.bars("request", l.requests, t.y+3, 8, plain.Count(len(l.requests), "request", "requests"))
		t.bars("error", l.errors, t.y+3, 8, plain.Count(len(l.errors), "failed request", "failed requests"))
		t.bars("hit", l.hits, t.y+1, 5, plain.Count(len(l.hits), "fault hit", "fault hits"))
		t.text("aside", plotRight+8, t.y+10, fmt.Sprint(len(l.requests)), 14)
		t.y += rowHeight
	}
	t.y += 6
	return middle
}

type watchRow struct {
	name    string
	watches []*watch
}

func (r watchRow) leaks() int {
	n := 0
	for _, w := range r.watches {
		if w.leaked() {
			n++
		}
	}
	return n
}

// watchRows makes a row for each resource, and names the process if the lane has several.
func (t *timeline) watchRows(l *lane) []watchRow {
	several := slices.ContainsFunc(l.watches, func(w *watch) bool { return w.process != l.watches[0].process })
	byName := map[string][]*watch{}
	for _, w := range l.watches {
		name := w.resource
		if several {
			name = w.process + ": " + name
		}
		byName[name] = append(byName[name], w)
	}
	var rows []watchRow
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		rows = append(rows, watchRow{name, byName[name]})
	}
	if len(rows) <= maxWatchRows {
		return rows
	}
	slices.SortStableFunc(rows, func(a, b watchRow) int { return b.leaks() - a.leaks() })
	rest := watchRow{name: fmt.Sprintf("%d other resources", len(rows)-maxWatchRows+1)}
	for _, row := range rows[maxWatchRows-1:] {
		rest.watches = append(rest.watches, row.watches...)
	}
	t.LeftOut = append(t.LeftOut, fmt.Sprintf("%s of %s share a row", rest.name, plain.Line(l.name)))
	return append(rows[:maxWatchRows-1], rest)
}

func (t *timeline) drawWatches(row watchRow, limit int) {
	tracks := pack(row.watches, limit)
	height := max(rowHeight, 4*float64(len(tracks))+7)
	pitch := (height - 4) / float64(len(tracks))
	count := row.name + ": " + plain.Count(len(row.watches), "watch", "watches")
	leaks := row.leaks()
	// Leaks come last, so that nothing covers them.
	for _, style := range [][2]string{{whileMember, count}, {closing, count + ", open after the leave but within the deadline"}, {leaked, fmt.Sprintf("%s, %d leaked", count, leaks)}} {
		path := ""
		for i, track := range tracks {
			extents := t.axis.extents(piecesOf(track, style[0]))
			if style[0] == closing {
				// Skip pieces under a pixel wide. In a long soak, widening each of them would cover the watches.
				extents = slices.DeleteFunc(extents, func(e extent) bool { return e.right-e.left < 1 })
			}
			path += boxes(extents, t.y+2+pitch*float64(i), pitch-1, 2)
		}
		t.path(style[0], path, style[1])
	}
	if leaks > 0 {
		t.label("row bad", row.name)
		t.text("aside bad", plotRight+8, t.y+10, fmt.Sprintf("%d leaked", leaks), 14)
	} else {
		t.label("row", row.name)
	}
	t.y += height
}

func piecesOf(watches []*watch, class string) []span {
	var spans []span
	for _, w := range watches {
		for _, p := range w.pieces {
			if p.class == class {
				spans = append(spans, p.span)
			}
		}
	}
	return spans
}

// pack puts watches that are open at once on different tracks. Past the limit, they overlap on the last.
func pack(watches []*watch, limit int) [][]*watch {
	var tracks [][]*watch
	var freeFrom []time.Duration
	for _, w := range slices.SortedStableFunc(slices.Values(watches), func(a, b *watch) int { return cmp.Compare(a.from, b.from) }) {
		i := slices.IndexFunc(freeFrom, func(free time.Duration) bool { return free <= w.from })
		if i < 0 && len(tracks) < limit {
			tracks, freeFrom = append(tracks, nil), append(freeFrom, 0)
		}
		if i < 0 {
			i = len(tracks) - 1
		}
		tracks[i], freeFrom[i] = append(tracks[i], w), max(freeFrom[i], w.to)
	}
	return tracks
}
