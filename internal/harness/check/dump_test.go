package check

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

// dumps has a process end with that many of a goroutine, of which it had one in the preflight.
func dumps(count, cycles int, shorter *history.DumpSummary) func(*script) {
	return func(s *script) {
		stack := s.stack("sync.(*WaitGroup).Go", "k8s.io/client-go/tools/cache.run")
		s.Stacks[stack].Own = history.Frame{Function: "example.com/op.addTenant", File: "tenant.go", Line: 9}
		origin := s.Stacks[stack].Origin()
		s.FirstDumps = map[string]history.DumpSummary{manager: {Origins: map[string]int{origin: 1}}}
		if shorter != nil {
			s.ShorterDumps = map[string]history.DumpSummary{manager: {Cycles: shorter.Cycles, Load: shorter.Load, Origins: map[string]int{origin: shorter.Origins[""]}}}
		}
		s.add(history.Event{Dump: &history.Dump{Process: manager, Cycles: cycles, Goroutines: []history.Goroutines{{Stack: stack, Count: count}}}})
	}
}

func after20(count int) *history.DumpSummary {
	return &history.DumpSummary{Cycles: 20, Origins: map[string]int{"": count}}
}

func TestDumpsOfRunsAreCompared(t *testing.T) {
	leak := violates(GoroutineLeak)
	judgeCases(t, []testCase{
		{"one a cycle", leak, dumps(49, 48, after20(21))},
		{"one every other cycle", leak, dumps(25, 48, after20(11))},
		{"one a cycle, and some that were still ending", leak, dumps(49, 48, after20(29))},
		{"a pool that fills", nil, dumps(33, 48, after20(21))},
		{"a pool that starts all at once", nil, dumps(100, 48, after20(100))},
		{"goroutines that were slow to go", nil, dumps(1, 48, after20(21))},
	})
	g := NewWithT(t)
	g.Expect(judged(then(dumps(20, 20, nil), func(s *script) {
		s.FirstDumps[manager] = history.DumpSummary{Load: history.Load{Members: 1}, Origins: map[string]int{s.Stacks[0].Origin(): 12}}
	})).NotChecked).To(HaveKey(GoroutineLeak), "the preflight's tenant hides nothing")
	g.Expect(judged(dumps(49, 48, after20(21))).Violations).To(ConsistOf(And(
		HaveField("Message", HaveSuffix("on behalf of op.addTenant")), HaveField("Evidence", ContainElement(ContainSubstring("tenant.go:9"))))))
	g.Expect(judged(dumps(2, 20, nil)).NotChecked).NotTo(HaveKey(GoroutineLeak))
}

func TestADumpThatCannotBeComparedIsNoEvidence(t *testing.T) {
	underOtherLoad := after20(21)
	underOtherLoad.Load.Members = 20
	for why, write := range map[string]func(*script){
		"21 goroutines":    dumps(21, 20, nil),
		"no longer run":    dumps(49, 48, underOtherLoad),
		"ever more slowly": dumps(69, 48, after20(41)),
		"the preflight":    then(dumps(1, 20, nil), func(s *script) { s.FirstDumps = nil }),
		"back-off": then(dumps(20, 20, nil), func(s *script) {
			s.Stacks[0].Frames[0].Function = "k8s.io/client-go/tools/cache.(*Reflector).watchList"
		}),
	} {
		NewWithT(t).Expect(judged(write)).To(And(HaveField("Violations", BeEmpty()), HaveField("NotChecked", HaveKeyWithValue(GoroutineLeak, ContainSubstring(why)))))
	}
}
