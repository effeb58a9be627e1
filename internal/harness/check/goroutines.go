package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// leakedStack is growth, with a stack that stands for the goroutines in it.
type leakedStack struct {
	growth
	stack history.Stack
}

// goroutineLeak: no stack's count grows with cycles or faults.
func goroutineLeak(h *history.History) []result.Violation {
	var found findings
	h.Replay(func(s *history.State, e history.Event) {
		if e.Sample == nil || !e.Sample.Settled {
			return
		}
		// Each creator gets a violation of its own, so that a waiver of one leak excuses no other.
		samples := seriesEndingIn(s, e.Sample, hasGoroutines)
		for _, leak := range growingGoroutines(s, h.Stacks, e.Sample) {
			found.add(s, origin(leak.stack), result.Violation{
				Check: result.GoroutineLeak, Process: e.Sample.Process,
				Message: fmt.Sprintf("%s gains goroutines started by %s: %s",
					e.Sample.Process, leak.stack.CreatedBy.ShortName(), samples.rate(leak.growth)),
				Evidence:    leak.stack.Describe(),
				LikelyCause: "something started for a tenant or an attempt is not stopped when that ends.",
			})
		}
	})
	return found.violations
}

func hasGoroutines(sample *history.Sample) bool { return sample.Goroutines != nil }

// growingGoroutines looks at whole stacks first. A leaked loop that is seen now here and now there spreads over several
// stacks, so it then looks at origins, where it asks for a steadier rise since an origin mixes unrelated goroutines.
func growingGoroutines(s *history.State, stacks []history.Stack, last *history.Sample) []leakedStack {
	samples := seriesEndingIn(s, last, hasGoroutines)
	var leaks []leakedStack
	explained := map[string]bool{}
	for _, g := range samples.growing(tallyBy(stacks, callPath)) {
		stack := commonest(stacks, last, g.key, callPath)
		explained[origin(stack)] = true
		leaks = append(leaks, leakedStack{g, stack})
	}
	for _, g := range samples.growing(tallyBy(stacks, origin)) {
		if !explained[g.key] && 2*g.rises >= len(samples) {
			leaks = append(leaks, leakedStack{g, commonest(stacks, last, g.key, origin)})
		}
	}
	slices.SortStableFunc(leaks, func(a, b leakedStack) int { return cmp.Compare(b.to-b.from, a.to-a.from) })
	return leaks
}

func tallyBy(stacks []history.Stack, keyOf func(history.Stack) string) func(*history.Sample) map[string]int {
	keys := map[int]string{}
	return func(sample *history.Sample) map[string]int {
		tally := map[string]int{}
		for _, group := range sample.Goroutines {
			if stacks[group.Stack].SleepsOutBackOff() {
				continue
			}
			if _, known := keys[group.Stack]; !known {
				keys[group.Stack] = keyOf(stacks[group.Stack])
			}
			tally[keys[group.Stack]] += group.Count
		}
		return tally
	}
}

func commonest(stacks []history.Stack, sample *history.Sample, key string, keyOf func(history.Stack) string) history.Stack {
	var best history.Goroutines
	for _, group := range sample.Goroutines {
		if group.Count > best.Count && keyOf(stacks[group.Stack]) == key {
			best = group
		}
	}
	return stacks[best.Stack]
}

func callPath(stack history.Stack) string {
	path := origin(stack)
	for _, frame := range stack.Frames {
		path += " " + frame.Function
	}
	return path
}

func origin(stack history.Stack) string {
	return fmt.Sprint(stack.CreatedBy)
}

// AnyBackingOff reports whether a reflector is sleeping out its back-off. Whatever waits for it cannot exit either.
func AnyBackingOff(h *history.History, sample *history.Sample) bool {
	return slices.ContainsFunc(sample.Goroutines, func(g history.Goroutines) bool { return h.Stacks[g.Stack].SleepsOutBackOff() })
}
