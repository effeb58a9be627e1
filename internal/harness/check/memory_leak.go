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
	minHeapLeak     = 12 << 10
	minResidentLeak = 512 << 10
	// cacheCost is how many times its size as JSON an object may take up, decoded and in several caches.
	cacheCost = 8
	// heapDrainTime outlasts the timers of 30 s by which Go's HTTP/2 client, for one, holds on to what has been closed.
	heapDrainTime = 35 * time.Second
	// garbageFactor is how far a heap may grow before it is collected, with a margin.
	garbageFactor = 2.5
)

// MemoryLeak is violated when memory still grows with cycles at the end of a long run.
const MemoryLeak = "memory-leak"

func (registry) MemoryLeak() Check {
	const whyNotChecked = "memory is compared only over a repeat of 8 or more cycles, in one life and under one load"
	return Check{ID: MemoryLeak, whyNotChecked: whyNotChecked, judge: judgeMemory, waitUntil: func(w *Wait, reading history.Event) time.Duration {
		if m := reading.Memory; m != nil && m.Cycles >= history.LongRun && memoryEndingIn(w.state, m).leakRate() > 0 {
			if m.Kind == history.LiveHeap {
				return max(w.drainDeadline(), w.began+heapDrainTime)
			}
			return w.drainDeadline()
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
		j.noteUnread(m.Unread)
		readings := memoryEndingIn(s, m)
		rate := readings.leakRate()
		if rate == 0 {
			j.markCheckedIf(readings != nil)
			return
		}
		first, identity := readings[0], result.Identity{Resource: string(m.Kind)}
		growth := fmt.Sprintf("%s gains %s: %.0f KiB per cycle (%.1f to %.1f MiB in %d cycles)",
			m.Process, m.Kind, rate/(1<<10), float64(first.Bytes)/(1<<20), float64(m.Bytes)/(1<<20), m.Cycle-first.Cycle)
		switch afterLongRun := float64(m.Bytes) + rate*float64(max(0, history.LongRun-m.Cycles)); {
		case m.Kind == history.ResidentWithGarbage && afterLongRun < garbageFactor*float64(first.Bytes):
			j.markUndecided(growth + ", which may all be garbage")
		case m.Cycles < history.LongRun:
			j.needsLongerRun(m.Process, identity, growth)
		default:
			j.report(s, result.Violation{Process: m.Process, Identity: identity, Message: growth})
		}
	})
}

// memorySeries is the comparable readings of one life in one repeat.
type memorySeries []*history.Memory

// memoryEndingIn returns nil unless the reading is the repeat's last, and those like it cover most of the repeat.
func memoryEndingIn(s *model.State, last *history.Memory) memorySeries {
	if last.Unread != nil || last.Cycle != last.Cycles {
		return nil
	}
	ms := memorySeries{last}
	for _, m := range slices.Backward(s.Process(last.Process).Memory) {
		if m.Cycle == m.Cycles {
			break
		}
		if m.Kind == last.Kind && m.Load == last.Load {
			ms = append(ms, m)
		}
	}
	if slices.Reverse(ms); len(ms) < history.MinSamples || 4*ms[0].Cycle > last.Cycles+4 {
		return nil
	}
	return ms
}

// leakRate returns the bytes gained per cycle at the end, or 0 unless memory rose throughout and has stayed up.
func (ms memorySeries) leakRate() float64 {
	if ms == nil {
		return 0
	}
	least, last := float64(minResidentLeak), ms[len(ms)-1]
	if last.Kind == history.LiveHeap {
		least = minHeapLeak
	}
	tail := ms[len(ms)-max(len(ms)/3, history.MinSamples):]
	late := tail.medianRate()
	if ms.medianRate() < least || late < least || rateBetween(tail[0], last) < least/2 {
		return 0
	}
	return late
}

// medianRate is Theil and Sen's slope, which a few high or low readings do not move.
func (ms memorySeries) medianRate() float64 {
	var rates []float64
	for i, from := range ms {
		for _, to := range ms[i+1:] {
			rates = append(rates, rateBetween(from, to))
		}
	}
	slices.Sort(rates)
	return rates[(len(rates)-1)/2]
}

func rateBetween(from, to *history.Memory) float64 {
	return float64(to.Bytes-from.Bytes-cacheCost*max(0, to.Stored-from.Stored)) / float64(to.Cycle-from.Cycle)
}
