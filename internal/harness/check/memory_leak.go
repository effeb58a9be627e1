package check

import (
	"fmt"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/threshold"
)

const (
	// A leak gains at least this many bytes a cycle. Resident memory also grows by fragmentation and in steps.
	minHeapLeak     = 12 << 10
	minResidentLeak = 512 << 10
	// cacheCost is how many times its size as JSON an object may take up, decoded and in several caches.
	cacheCost = 8
	// heapDrainTime is longer than the 30 s timers by which Go's HTTP/2 client, among others, holds on to closed
	// connections.
	heapDrainTime = 35 * time.Second
	// garbageFactor is how far a heap may grow before it is collected, with a margin.
	garbageFactor = 2.5
)

// MemoryLeak is violated when memory still grows with cycles at the end of a long run.
const MemoryLeak = "memory-leak"

var memoryLeakHelp = help{
	promise: "Memory does not grow with cycles.",
	judged: []string{
		fmt.Sprintf("Memory is read after the cycles of an outermost repeat of %v or more. It is a leak if the median slope reaches "+
			"the rate below, both over the whole repeat and over its last third. Only a repeat of %v or more cycles can fail, "+
			"which is usually the longer run.", threshold.MinMemoryCycles, history.LongRun),
		fmt.Sprintf("Go with pprof: the live heap is read after two forced garbage collections. The rate is %v KiB a cycle.",
			minHeapLeak>>10),
		fmt.Sprintf("Any other process, on Linux: resident memory is read, with descendants and without mapped files. The rate is %v "+
			"KiB a cycle.", minResidentLeak>>10),
		fmt.Sprintf("Go without pprof, Node, Deno and Bun collect garbage late, so their memory must also reach %v times the first "+
			"reading.", garbageFactor),
		fmt.Sprintf("Memory that has grown gets until the release deadline to drain. A live heap gets at least %v, since timers hold "+
			"on to closed connections.", heapDrainTime),
	},
	excused: []string{
		fmt.Sprintf("Caches. Objects that the scenario made, that still exist and that the subject watches may take %v times their "+
			"size as JSON.", cacheCost),
	},
	checkedWhen: fmt.Sprintf("A process gave %v comparable readings that span most of a repeat of %v or more cycles.",
		history.MinSamples, threshold.MinMemoryCycles),
	findings: "Process, and what was measured.",
	cannotSee: []string{
		"A slower leak, or anything in a subject that runs in the test's process.",
		"Resident memory on the JVM or .NET, which keep garbage while there is room, or in a -race build.",
	},
	fix:   "Delete a tenant's entries from maps and caches on removal, and bound what is kept for each attempt.",
	rules: []section{longerRunRule, releaseDeadlineRule, pausesRule},
}

func (registry) MemoryLeak() Check {
	whyNotChecked := fmt.Sprintf("memory is compared only over a repeat of %d or more cycles, with no restart and under one load", threshold.MinMemoryCycles)
	return Check{ID: MemoryLeak, help: memoryLeakHelp, whyNotChecked: whyNotChecked, judge: judgeMemory, waitUntil: func(w *Wait, reading history.Event) time.Duration {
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

// memorySeries is the comparable memory readings of one process in one repeat, with no restart between them.
type memorySeries []*history.Memory

// memoryEndingIn returns the series that ends in this reading. It returns nil unless that is the repeat's last, and the
// comparable readings cover most of the repeat.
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
