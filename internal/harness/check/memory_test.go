package check

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

const kib, mib = 1 << 10, 1 << 20

// rising starts at 10 MiB, and gains for that many cycles.
func rising(perCycle int64, cycles int) func(*history.Memory) {
	return func(m *history.Memory) { m.Bytes = 10*mib + perCycle*int64(min(m.Cycle, cycles)) }
}

func memoryReadings(kind history.MemoryKind, cycles int, shapes ...func(*history.Memory)) func(*script) {
	return func(s *script) {
		for cycle := 1; cycle <= cycles; cycle++ {
			m := &history.Memory{Process: manager, Kind: kind, Cycle: cycle, Cycles: cycles}
			for _, shape := range shapes {
				shape(m)
			}
			s.add(history.Event{Memory: m})
		}
	}
}

func TestMemory(t *testing.T) {
	const n = history.LongRun
	leak := violates(MemoryLeak)
	judgeCases(t, []testCase{
		{"32 KiB of heap a cycle", leak, memoryReadings(history.LiveHeap, n, rising(32*kib, n))},
		{"the same under noise", leak, memoryReadings(history.LiveHeap, n, rising(32*kib, n), func(m *history.Memory) { m.Bytes += int64(m.Cycle*7%5) * 30 * kib })},
		{"a cache that fills", nil, memoryReadings(history.LiveHeap, n, rising(mib, 32))},
		{"one late step", nil, memoryReadings(history.LiveHeap, n, rising(0, n), func(m *history.Memory) { m.Bytes += int64(m.Cycle/(n-1)) * 8 * mib })},
		{"growth that drains", nil, memoryReadings(history.LiveHeap, n, rising(32*kib, n), func(m *history.Memory) { m.Bytes -= int64(m.Cycle/n) * mib })},
		{"a cache of objects that still exist", nil, memoryReadings(history.LiveHeap, n, rising(32*kib, n), func(m *history.Memory) { m.Stored = int64(m.Cycle) * 4 * kib })},
		{"ever more members", nil, memoryReadings(history.LiveHeap, n, rising(mib, n), func(m *history.Memory) { m.Load.Members = m.Cycle })},
		{"1 MiB resident a cycle", leak, memoryReadings(history.Resident, n, rising(mib, n))},
		{"a creeping allocator", nil, memoryReadings(history.Resident, n, rising(250*kib, n))},
		{"1 MiB a cycle in a small Go program", leak, memoryReadings(history.ResidentWithGarbage, n, rising(mib, n))},
		{"a large one that has yet to collect", nil, memoryReadings(history.ResidentWithGarbage, n, rising(mib, n), func(m *history.Memory) { m.Bytes += 50 * mib })},
	})
}

func TestOnlyGrowthAloneIsWorthALongerRun(t *testing.T) {
	growing := goroutinesIn("main.loop", 1, 2, 3, 4, 5)
	var long []int
	for count := range history.LongRun + 1 {
		long = append(long, count)
	}
	for name, c := range map[string]struct {
		write  func(*script)
		wanted bool
	}{
		"nothing grows":            {goroutinesIn("main.loop", 1, 1, 1, 1, 1), false},
		"goroutines grow":          {growing, true},
		"memory grows":             {memoryReadings(history.LiveHeap, 8, rising(mib, 8)), true},
		"it may be garbage so far": {memoryReadings(history.ResidentWithGarbage, 8, rising(mib, 8)), true},
		"a dump has many":          {dumps(21, 20, nil), true},
		"the run was long":         {goroutinesIn("main.loop", long...), false},
		"it also panicked":         {then(growing, func(s *script) { s.process(history.Panicked, "Observed a panic") }), true},
	} {
		s := newScript()
		c.write(s)
		s.add(history.Event{Finished: true})
		s.stopJudging()
		NewWithT(t).Expect(len(UnconfirmedGrowth(&s.History)) > 0).To(Equal(c.wanted), name)
	}
}
