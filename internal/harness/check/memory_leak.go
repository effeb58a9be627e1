package check

import (
	"fmt"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

const (
	// A leak gains at least this many bytes a cycle. Resident memory also grows by fragmentation and in steps.
	leastHeapLeak     = 12 << 10
	leastResidentLeak = 512 << 10
	// cacheCost is how many times its size as JSON an object may take up, decoded and in several caches.
	cacheCost = 8
	// timersRunOut outlasts the timers of 30 s by which Go's HTTP/2 client, for one, holds on to what has been closed.
	timersRunOut = 35 * time.Second
	// garbageFactor is how far a heap may grow before it is collected, with a margin.
	garbageFactor = 2.5
)

// MemoryLeak is violated when memory still grows with cycles at the end of a long run.
const MemoryLeak = "memory-leak"

func (list) MemoryLeak() Check {
	const lacks = "memory is compared only over a repeat of 8 or more cycles, in one life and under one load"
	return Check{ID: MemoryLeak, lacks: lacks, judge: judgeMemory, waits: func(w *Wait, reading history.Event) time.Duration {
		if m := reading.Memory; m != nil && m.Cycles >= history.LongRun && footprintEndingIn(w.state, m).leakRate() > 0 {
			if m.Kind == history.LiveHeap {
				return max(w.toDrain(), w.began+timersRunOut)
			}
			return w.toDrain()
		}
		return 0
	}}
}

func judgeMemory(h *history.History, j *judgement) {
	model.Replay(h, func(s *model.State, e history.Event) {
		m := e.Memory
		if m == nil {
			return
		}
		j.miss(m.Unread)
		readings := footprintEndingIn(s, m)
		rate := readings.leakRate()
		if rate == 0 {
			j.weighIf(readings != nil)
			return
		}
		first, identity := readings[0], result.Identity{Resource: string(m.Kind)}
		growth := fmt.Sprintf("%s gains %s: %.0f KiB per cycle (%.1f to %.1f MiB in %d cycles)",
			m.Process, m.Kind, rate/(1<<10), float64(first.Bytes)/(1<<20), float64(m.Bytes)/(1<<20), m.Cycle-first.Cycle)
		switch afterLongRun := float64(m.Bytes) + rate*float64(max(0, history.LongRun-m.Cycles)); {
		case m.Kind == history.ResidentWithGarbage && afterLongRun < garbageFactor*float64(first.Bytes):
			j.cannotTell(growth + ", which may all be garbage")
		case m.Cycles < history.LongRun:
			j.suspect(m.Process, identity, growth)
		default:
			j.report(s, result.Violation{Process: m.Process, Identity: identity, Message: growth})
		}
	})
}

// footprint is the comparable readings of one life in one repeat.
type footprint []*history.Memory

// footprintEndingIn returns nil unless the reading is the repeat's last, and those like it cover most of the repeat.
func footprintEndingIn(s *model.State, last *history.Memory) footprint {
	if last.Unread != nil || last.Cycle != last.Cycles {
		return nil
	}
	f := footprint{last}
	for _, m := range slices.Backward(s.Process(last.Process).Memory) {
		if m.Cycle == m.Cycles {
			break
		}
		if m.Kind == last.Kind && m.Load == last.Load {
			f = append(f, m)
		}
	}
	if slices.Reverse(f); len(f) < history.MinSamples || 4*f[0].Cycle > last.Cycles+4 {
		return nil
	}
	return f
}

// leakRate returns the bytes gained per cycle at the end, or 0 unless memory rose throughout and has stayed up.
func (f footprint) leakRate() float64 {
	if f == nil {
		return 0
	}
	least, last := float64(leastResidentLeak), f[len(f)-1]
	if last.Kind == history.LiveHeap {
		least = leastHeapLeak
	}
	tail := f[len(f)-max(len(f)/3, history.MinSamples):]
	late := tail.medianRate()
	if f.medianRate() < least || late < least || rateBetween(tail[0], last) < least/2 {
		return 0
	}
	return late
}

// medianRate is Theil and Sen's slope, which a few high or low readings do not move.
func (f footprint) medianRate() float64 {
	var rates []float64
	for i, from := range f {
		for _, to := range f[i+1:] {
			rates = append(rates, rateBetween(from, to))
		}
	}
	slices.Sort(rates)
	return rates[(len(rates)-1)/2]
}

func rateBetween(from, to *history.Memory) float64 {
	return float64(to.Bytes-from.Bytes-cacheCost*max(0, to.Stored-from.Stored)) / float64(to.Cycle-from.Cycle)
}
