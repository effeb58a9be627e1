package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/threshold"
)

// leakedStack is a growing count of goroutines, with the stack that most of them have.
type leakedStack struct {
	growth
	stack history.Stack
}

// GoroutineLeak is violated when a stack's count grows with cycles or faults, or goleak finds what a function left.
const GoroutineLeak = "goroutine-leak"

var goroutineLeakHelp = help{
	promise: "The number of goroutines with one stack does not grow with cycles or faults.",
	judged: []string{
		"With pprof, goroutines are counted by stack. They are also counted by origin, whose count must rise in half of " +
			"the samples. Each origin gets its own violation.",
		fmt.Sprintf("The origin is the go statement, and the function of the subject's main module that is behind it. Where a library "+
			"ran the statement, the message adds \"on behalf of\" and that function. It comes from the goroutine's own stack, "+
			"or from those of up to %v ancestors.", threshold.TracedAncestors),
		fmt.Sprintf("Without pprof, on Linux, a Go program gets SIGABRT in place of SIGTERM. It then prints its goroutines, even if "+
			"it is stripped, and does not shut down. That happens after the preflight, and after a scenario in which the "+
			"process has run through %v or more cycles. The dump stays out of the log.", history.MinSamples-1),
		fmt.Sprintf("In a dump, an origin that has gained %v or more goroutines a cycle since the preflight is a leak if it keeps "+
			"%v%% of that rate in the longer run.", minLeakPerCycle, minRateKept*100),
		fmt.Sprintf("For a subject that runs in the test's process, only goroutines that descend from its function count, and goleak "+
			"runs twice. If no tenant is left after %v or more memberships, no stack may have gained one goroutine for each. "+
			"Once the function has returned, none may remain after timeouts.released.", history.MinSamples),
	},
	excused: []string{
		"A stack whose origin has gained less than half as many goroutines, since a fixed set of workers may gather in " +
			"one place.",
		"client-go reflectors that sleep in their back-off.",
	},
	checkedWhen: fmt.Sprintf("A process gave %v comparable samples, or a dump.", history.MinSamples),
	findings:    "Function that starts the goroutines.",
	cannotSee: []string{
		"A leak that happens once or rarely. In the test's process, goroutines that timers start.",
		"Without pprof: a program that catches SIGABRT, hides its standard error, shares its process with other Go " +
			"programs, or ends while many reflectors back off. It also misses growth that slows down and never stops.",
	},
	fix:   "End the goroutine with the tenant's context, remove event handlers and shut down work queues.",
	rules: []section{samplesRule, growthRule, longerRunRule, releaseDeadlineRule, endpointsRule, pausesRule},
}

func (registry) GoroutineLeak() Check {
	return Check{ID: GoroutineLeak, help: goroutineLeakHelp, whyNotChecked: tooFewCycles, waitUntil: awaitGoroutinesEnded, judge: func(h *history.History, j *judgement) {
		model.ReplayWithTeardown(h, func(s *model.State, e history.Event) {
			if sample := settledSample(e); sample != nil {
				judgeGoroutines(j, s, h.Stacks, sample)
			}
			if e.Dump != nil {
				judgeDump(j, s, h, e.Dump)
			}
			if e.Leftovers != nil {
				judgeLeftovers(j, s, h.Stacks, e.Leftovers)
			}
		})
	}}
}

// reflectorBackOffCap is client-go's cap of 30 s with its jitter.
const reflectorBackOffCap = 65 * time.Second

func awaitGoroutinesEnded(w *Wait, reading history.Event) time.Duration {
	stacks := w.history.Stacks
	// A reflector does not end while it sleeps in its back-off, and nor does whatever waits for it. So the time to drain
	// starts again.
	allowForBackOff := func(groups []history.Goroutines) {
		if w.state.Now < w.began+reflectorBackOffCap &&
			slices.ContainsFunc(groups, func(g history.Goroutines) bool { return stacks[g.Stack].SleepsOutBackOff() }) {
			w.since = w.state.Now
		}
	}
	switch sample, left := reading.Sample, reading.Leftovers; {
	case left != nil && len(leftBehind(w.state, stacks, left)) > 0:
		allowForBackOff(left.Goroutines)
		return w.since + w.history.Limits.Released
	case sample == nil:
		return 0
	default:
		if allowForBackOff(sample.Goroutines); sample.Settled && len(growingGoroutines(w.state, stacks, sample)) > 0 {
			return w.drainDeadline()
		}
		return w.answerDeadline(sample.Unread[history.GoroutineGauge])
	}
}

// judgeGoroutines reports each origin separately, so that the waiver of one leak covers no other.
func judgeGoroutines(j *judgement, s *model.State, stacks []history.Stack, sample *history.Sample) {
	samples := seriesEndingIn(s, sample, hasGoroutines)
	j.markCheckedBySeries(samples, sample.Unread[history.GoroutineGauge])
	for _, leak := range growingGoroutines(s, stacks, sample) {
		j.reportGrowth(s, samples.isShort(), gainedGoroutines(sample.Process, leak.stack, samples.rate(leak.growth)), leak.stack.Origin())
	}
}

func gainedGoroutines(process string, stack history.Stack, rate string) result.Violation {
	message := fmt.Sprintf("%s gains goroutines started by %s: %s", process, stack.CreatedBy.ShortName(), rate)
	if own := stack.Own; own.Function != "" && own != stack.CreatedBy {
		message += ", on behalf of " + own.ShortName()
	}
	return result.Violation{Process: process, Identity: result.Identity{Frame: stack.Cause()}, Message: message, Evidence: stack.Describe()}
}

func judgeLeftovers(j *judgement, s *model.State, stacks []history.Stack, left *history.Leftovers) {
	when := fmt.Sprintf("after %d removals", s.Memberships())
	if left.Stopped {
		when = "after it stopped"
	}
	totals, evidence := map[string]int{}, map[string][]string{}
	for _, g := range leftBehind(s, stacks, left) {
		cause := stacks[g.Stack].Cause()
		totals[cause] += g.Count
		evidence[cause] = append(append(evidence[cause], fmt.Sprintf("%d of:", g.Count)), stacks[g.Stack].Describe()...)
	}
	for _, cause := range slices.Sorted(maps.Keys(totals)) {
		j.report(s, result.Violation{
			Identity: result.Identity{Frame: cause},
			Process:  left.Process, Message: fmt.Sprintf("%s has %d goroutines left %s", left.Process, totals[cause], when), Evidence: evidence[cause],
			LikelyCause: "a goroutine does not end with the context that it was started for.",
		}, "goleak")
	}
}

// leftBehind returns the goroutines from goleak that count as leaked. While the subject runs, one-time growth is
// allowed, so a stack must have gained a goroutine for every membership.
func leftBehind(s *model.State, stacks []history.Stack, left *history.Leftovers) []history.Goroutines {
	atStart := map[int]int{}
	if samples := s.Process(left.Process).Samples; len(samples) > 0 {
		for _, g := range samples[0].Goroutines {
			atStart[g.Stack] = g.Count
		}
	}
	return slices.DeleteFunc(slices.Clone(left.Goroutines), func(g history.Goroutines) bool {
		return stacks[g.Stack].SleepsOutBackOff() || !left.Stopped && g.Count-atStart[g.Stack] < s.Memberships()
	})
}

func hasGoroutines(sample *history.Sample) bool { return sample.Goroutines != nil }

// growingGoroutines returns the leaks, largest first. It counts by whole stack, and then by origin, because the
// goroutines of a leaked loop may be seen at different places in that loop. An origin also mixes unrelated goroutines,
// so its count must rise more steadily.
func growingGoroutines(s *model.State, stacks []history.Stack, last *history.Sample) []leakedStack {
	samples := seriesEndingIn(s, last, hasGoroutines)
	var leaks []leakedStack
	explained, byOrigin := map[string]bool{}, tallyBy(stacks, history.Stack.Origin)
	for _, g := range samples.growing(tallyBy(stacks, callPath)) {
		stack := mostCommonStack(stacks, last.Goroutines, g.key, callPath)
		// A fixed set of goroutines may gather in one place, as workers do in an ever longer back-off.
		if 2*samples.gain(stack.Origin(), byOrigin) < g.to-g.from {
			continue
		}
		explained[stack.Origin()] = true
		leaks = append(leaks, leakedStack{g, stack})
	}
	for _, g := range samples.growing(byOrigin) {
		if !explained[g.key] && 2*g.rises >= len(samples) {
			leaks = append(leaks, leakedStack{g, mostCommonStack(stacks, last.Goroutines, g.key, history.Stack.Origin)})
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

func mostCommonStack(stacks []history.Stack, groups []history.Goroutines, key string, keyOf func(history.Stack) string) history.Stack {
	var best history.Goroutines
	for _, group := range groups {
		if group.Count > best.Count && keyOf(stacks[group.Stack]) == key {
			best = group
		}
	}
	return stacks[best.Stack]
}

func callPath(stack history.Stack) string {
	path := stack.Origin()
	for _, frame := range stack.Frames {
		path += " " + frame.Function
	}
	return path
}
